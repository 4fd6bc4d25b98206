#include "http/exchange.hpp"

#include "ebb/value.hpp"

namespace ebb::http {

Response Refusal::response() const {
  Map body{{"statusCode", status_}};
  if (!code_.empty()) body.set("code", code_);
  body.set("error", reason_phrase(status_));
  body.set("message", what());
  Response response{.status = status_, .body = to_json(body)};
  response.headers.add("content-type", "application/json; charset=utf-8");
  return response;
}

}  // namespace ebb::http
