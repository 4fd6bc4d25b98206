// One request, as what is mounted on a server sees it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/value.hpp"
#include "http/exchange.hpp"
#include "modules/http-server/auth/caller.hpp"

namespace ebb::modules::http_server {

class Site;

/// Thrown for a bad request whose answer has another shape than an http::Refusal's.
struct InvalidRequest : std::exception {
  explicit InvalidRequest(http::Response answer) : response{std::move(answer)} {}
  http::Response response;
};

class Visit {
 public:
  Visit(const Site& site, http::Exchange& exchange) : site_{site}, exchange_{exchange} {}
  /// Ends the stream of the body, which a handler may have kept.
  ~Visit();
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  const Site& site() const { return site_; }
  const http::RequestHead& request() const { return exchange_.request(); }
  const std::string& peer_address() const { return exchange_.peer_address(); }
  const CancellationToken& cancellation() const { return exchange_.cancellation(); }
  /// Without the two that tell of the body as it was sent, once that has been decoded.
  Map decoded_headers() const;

  /// Decodes the body, and throws an http::Refusal if it cannot.
  std::string read_body();
  /// Reads it likewise, and keeps it: from now on, read_body() and stream_body() give these bytes.
  const std::string& keep_body();
  /// The body as it was sent, as a stream of bytes. Reading it throws ERR_HTTP_BODY_UNAVAILABLE if the client
  /// breaks off, and once the request is over.
  Value stream_body();
  /// Throws the http::Refusal that made that stream fail, if one did.
  void throw_if_body_was_refused() const;

  /// As on http::Exchange, with `common_headers` added.
  void respond(http::Response response);
  void stream(int status, http::Headers headers, std::optional<std::uint64_t> length,
              const std::function<std::optional<std::string>()>& next);
  /// Zero until a response has begun.
  int status() const { return status_; }

  bool has_route = false;
  /// Those of the route's path.
  Map parameters;
  /// Nothing unless the endpoint requires credentials.
  std::optional<Caller> caller;
  /// The names of the headers with credentials or a signature. No handler gets those, since it may store
  /// them.
  std::vector<std::string_view> secret_headers;
  /// For whichever response is given.
  http::Headers common_headers;

 private:
  struct BodyReader;

  void add_common_headers(http::Headers& headers) const;

  const Site& site_;
  http::Exchange& exchange_;
  std::shared_ptr<BodyReader> body_reader_;
  std::optional<std::string> kept_body_;
  bool is_body_decoded_ = false;
  int status_ = 0;
};

}  // namespace ebb::modules::http_server
