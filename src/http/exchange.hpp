// One request and its response, as a server's handler sees them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ebb/cancellation.hpp"
#include "http/headers.hpp"

namespace ebb::http {

/// The reason with which a request is cancelled when its client goes away.
inline constexpr const char* kClientGone = "client-disconnect";

struct RequestHead {
  /// The target up to, and after, its `?`. Neither is decoded.
  std::string_view path() const { return std::string_view{target}.substr(0, target.find('?')); }
  std::string_view query() const {
    return std::string_view{target}.substr(std::min(path().size() + 1, target.size()));
  }

  std::string method;
  std::string target;
  Headers headers;
  /// Chunked, or with a length above zero.
  bool has_body = false;
};

struct Response {
  int status = 200;
  /// The server writes `date`, `connection`, `content-length` and `transfer-encoding` itself.
  Headers headers{};
  std::string body{};
};

/// Thrown to answer a request with `status` and the JSON body `{statusCode, code?, error, message}`.
class Refusal : public std::runtime_error {
 public:
  Refusal(int status, const std::string& message, std::string code = {})
      : std::runtime_error{message}, status_{status}, code_{std::move(code)} {}

  int status() const { return status_; }
  Response response() const;

 private:
  int status_;
  std::string code_;
};

/// "Not Found".
std::string_view reason_phrase(int status);

/// Lasts for the handler's call, and belongs to the handler's loop. A call that waits throws
/// ERR_INVOKE_CANCELLED once cancellation() is cancelled.
class Exchange {
 public:
  virtual const RequestHead& request() const = 0;
  /// "127.0.0.1".
  virtual const std::string& peer_address() const = 0;
  /// Cancelled when the client goes away, or when a stopping server has waited long enough.
  virtual const CancellationToken& cancellation() const = 0;

  // Reading throws a Refusal for a body that is malformed or too slow.
  /// What is left of the body. Refuses more than the server's limit.
  virtual std::string read_body() = 0;
  /// The next piece of a body of any size, or nothing at its end. A client is held back until it is read.
  virtual std::optional<std::string> read_piece() = 0;

  // A handler calls exactly one of these two. Neither sends a body in answer to HEAD.
  virtual void respond(const Response& response) = 0;
  /// Sends the head at once, then each piece that `next` gives, as fast as the client takes them. Without a
  /// `length` the body is chunked. If `next` throws, the connection is cut and the exception passes on.
  virtual void stream(int status, const Headers& headers, std::optional<std::uint64_t> length,
                      const std::function<std::optional<std::string>()>& next) = 0;
  virtual bool has_responded() const = 0;

 protected:
  ~Exchange() = default;
};

}  // namespace ebb::http
