#include "modules/http-server/visit.hpp"

#include <thread>
#include <utility>

#include "ebb/error.hpp"
#include "ebb/stream.hpp"
#include "io/sync.hpp"
#include "modules/http-server/request_body.hpp"

namespace ebb::modules::http_server {

struct Visit::BodyReader {
  std::optional<Value> next() {
    const std::lock_guard lock{mutex};
    if (!exchange || std::this_thread::get_id() != thread) {
      throw Error{"ERR_HTTP_BODY_UNAVAILABLE",
                  "A request's body can be read only by that request, while it lasts."};
    }
    try {
      const std::optional<std::string> piece = exchange->read_piece();
      return piece ? std::optional{Value::bytes(*piece)} : std::nullopt;
    } catch (const http::Refusal& problem) {
      refusal = problem;
      throw Error{"ERR_HTTP_BODY_UNAVAILABLE", problem.what()};
    }
  }

  io::Mutex mutex;
  http::Exchange* exchange = nullptr;
  std::thread::id thread = std::this_thread::get_id();
  std::optional<http::Refusal> refusal;
};

Visit::~Visit() {
  if (!body_reader_) return;
  const std::lock_guard lock{body_reader_->mutex};
  body_reader_->exchange = nullptr;
}

Map Visit::decoded_headers() const {
  Map headers = request().headers.to_map();
  if (is_body_decoded_) {
    headers.erase("content-encoding");
    headers.erase("content-length");
  }
  return headers;
}

std::string Visit::read_body() {
  if (kept_body_) return *kept_body_;
  std::optional<std::string> decoded = read_encoded_body(exchange_, common_headers);
  is_body_decoded_ = decoded.has_value();
  return decoded ? *std::move(decoded) : exchange_.read_body();
}

const std::string& Visit::keep_body() {
  if (!kept_body_) kept_body_ = read_body();
  return *kept_body_;
}

Value Visit::stream_body() {
  if (kept_body_) {
    return make_stream([whole = std::optional{Value::bytes(*kept_body_)}]() mutable {
      return std::exchange(whole, std::nullopt);
    });
  }
  body_reader_ = std::make_shared<BodyReader>();
  body_reader_->exchange = &exchange_;
  return make_stream([reader = body_reader_] { return reader->next(); });
}

void Visit::throw_if_body_was_refused() const {
  if (body_reader_ && body_reader_->refusal) throw http::Refusal{*body_reader_->refusal};
}

void Visit::add_common_headers(http::Headers& headers) const {
  for (const auto& [name, value] : common_headers) {
    if (name == "vary") {
      headers.vary_by(value);
    } else if (!headers.find(name)) {
      headers.add(name, value);
    }
  }
}

void Visit::respond(http::Response response) {
  add_common_headers(response.headers);
  status_ = response.status;
  exchange_.respond(response);
}

void Visit::stream(int status, http::Headers headers, std::optional<std::uint64_t> length,
                   const std::function<std::optional<std::string>()>& next) {
  add_common_headers(headers);
  status_ = status;
  exchange_.stream(status, headers, length, next);
}

}  // namespace ebb::modules::http_server
