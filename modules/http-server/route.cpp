#include "modules/http-server/route.hpp"

#include <fmt/format.h>

#include "ebb/stream.hpp"
#include "http/url.hpp"
#include "kernel/failure.hpp"
#include "modules/http-server/site.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_server {
namespace {

using http_dispatch::Outcomes;
using http_dispatch::Reply;

constexpr std::size_t kRequestMembers = 8;

/// For a handler with no `returns`, whose result is `{status?, headers?, body?}` or just the body.
Reply reply_as_given(const Value& result) {
  const std::int64_t status = result["status"].is_null() ? 200 : result["status"].as_int();
  if (status < 100 || status > 599) {
    throw Error{"ERR_HTTP_RESPONSE_INVALID",
                fmt::format("The handler's `status`, {}, is not one of HTTP.", status)};
  }
  Reply reply{{.status = static_cast<int>(status)}};
  http_dispatch::set_headers(reply.response.headers, result["headers"]);
  const std::string type{reply.response.headers["content-type"]};
  http_dispatch::set_body(reply.response, type, result["body"].is_null() ? result : result["body"]);
  return reply;
}

/// A failure with no code of its own. One that names its step counts as having one, INTERNAL_ERROR.
bool is_operational(const Error& error) {
  return kernel::visible_code(error) == "INTERNAL_ERROR" && error.data()["step"].is_null();
}

Reply overloaded(const Error& error) {
  Reply reply{http::Refusal{503, error.message(), error.code()}.response()};
  reply.response.headers.add("retry-after", "1");
  return reply;
}

void send_stream(Visit& visit, Reply& reply) {
  Stream& stream = *reply.stream.object_if<Stream>();
  visit.stream(reply.response.status, std::move(reply.response.headers), std::nullopt,
               [&]() -> std::optional<std::string> {
                 visit.cancellation().throw_if_cancelled();
                 const std::optional<Value> item = stream.next();
                 if (!item) return std::nullopt;
                 return std::string{item->is_string() ? item->as_string() : item->as_bytes()};
               });
}

}  // namespace

Route::Route(const Config& config, const Config& handler)
    : handler_{handler.ref()},
      inputs_{config["inputs"].formula({"request"})},
      returns_{config["returns"], Outcomes::Channel::Returns},
      catches_{config["catches"], Outcomes::Channel::Catches},
      params_{config["request"]["schema"], "params"},
      query_{config["request"]["schema"], "query"},
      headers_{config["request"]["schema"], "headers"},
      body_{config["request"]["schema"], "body"},
      shows_raw_body_{config["rawBody"].flag()},
      needs_{.method = reads("method"),
             .path = reads("path"),
             .params = params_ || reads("params"),
             .query = query_ || reads("query"),
             .headers = headers_ || reads("headers"),
             .ip = reads("ip")} {
  if (config["signature"]) signature_.emplace(config["signature"]);
  if (config["idempotencyKey"]) idempotency_.emplace(config["idempotencyKey"], handler);
}

bool Route::reads(std::string_view member) const {
  const bool goes_to_handler = inputs_ ? inputs_.reads("request", member) : static_cast<bool>(handler_);
  return goes_to_handler || returns_.reads_request(member) || catches_.reads_request(member);
}

void Route::serve(Visit& visit) const {
  if (signature_) signature_->verify(visit);
  const std::optional<std::string> key = idempotency_ ? idempotency_->key_of(visit) : std::nullopt;
  Reply reply = call_handler(read_request(visit), key, visit);
  if (reply.stream.is_null()) {
    visit.respond(std::move(reply.response));
  } else {
    send_stream(visit, reply);
  }
}

// The schema sees them all, since it may require the one with the credentials.
Map Route::read_headers(const Visit& visit) const {
  Map headers = headers_.admit(visit.decoded_headers()).into_map();
  for (const std::string_view name : visit.secret_headers) headers.erase(name);
  return headers;
}

Value Route::read_request(Visit& visit) const {
  const http::RequestHead& head = visit.request();
  const Value raw_body = shows_raw_body_ ? Value::bytes(visit.keep_body()) : Value{};
  std::optional<Value> body = visit.site().body_parsers().parse(visit);
  // Before a schema can drop it from the body.
  const Value event_id = signature_ ? signature_->event_id(head.headers, body.value_or(nullptr)) : Value{};
  if (body_.is_stream() && !(body && body->object_if<Stream>())) {
    throw Error{
        "ERR_REQUEST_BODY_NOT_STREAMED",
        fmt::format("The route takes its body as a stream, but the server does not stream the content type "
                    "'{}'. Add it to `contentTypeParsers` with `stream: true`.",
                    head.headers["content-type"])};
  }
  // Of several faults, the first in this order is reported.
  const Value params = params_.admit(visit.parameters);
  if (body_) body = body_.admit(body.value_or(nullptr));

  Map request;
  request.reserve(kRequestMembers);
  if (needs_.method) request.set("method", head.method);
  if (needs_.path) request.set("path", repair_utf8(head.target));
  if (needs_.params) request.set("params", params);
  if (needs_.query) request.set("query", query_.admit(http::parse_query(head.query())));
  if (needs_.headers) request.set("headers", read_headers(visit));
  if (body) request.set("body", std::move(*body));
  if (needs_.ip) request.set("ip", visit.site().proxy_trust().client_address(visit));
  if (visit.caller) request.set("caller", visit.caller->to_value());
  if (shows_raw_body_) request.set("rawBody", raw_body);
  // A null would pass for "no key", and so let every repeat through.
  if (!event_id.is_null()) request.set("eventId", event_id);
  return request;
}

Reply Route::call_handler(const Value& request, const std::optional<std::string>& key,
                          const Visit& visit) const {
  const std::string accept = visit.request().headers.joined("accept");
  const Value inputs = inputs_ ? inputs_(request) : Map{{"request", request}};
  Value result;
  try {
    if (handler_) result = idempotency_ && key ? idempotency_->invoke(*key, inputs) : handler_.invoke(inputs);
  } catch (const Error& error) {
    visit.throw_if_body_was_refused();
    if (error.code() == "EFFECT_OVERLOADED") return overloaded(error);
    if (error.code() == kCancelledCode) throw;
    if (is_operational(error))
      throw Error{"ERR_EXECUTION_FAILED", error.message(), {.cause = error.cause(), .place = error.place()}};
    Reply reply = catches_.render(kernel::describe_failure(error), request, accept);
    if (reply.response.status >= 500 || kernel::visible_code(error) == "INTERNAL_ERROR") {
      visit.site().log().error("A handler failed", error);
    }
    return reply;
  }
  return returns_.empty() ? reply_as_given(result) : returns_.render(result, request, accept);
}

}  // namespace ebb::modules::http_server
