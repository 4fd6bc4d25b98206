// A call's parameters, as the request that goes on the wire.
#pragma once

#include "http/client.hpp"
#include "modules/http-client/settings.hpp"

namespace ebb::modules::http_client {

class Outgoing {
 public:
  /// `parameters` is a Request's inputs. Throws ERR_HTTP_URL_INVALID, ERR_HTTP_HEADER_INVALID or
  /// ERR_HTTP_BODY_INVALID.
  Outgoing(const Settings& settings, Value parameters);

  /// Asks the credential, if there is one, and applies what it gives.
  http::ClientRequest build(bool force_refresh) const;
  /// Throws ERR_HTTP_BODY_NOT_REPLAYABLE if the body can be sent only once.
  void require_replayable() const;

 private:
  void set_body(const Value& body);
  http::ClientRequest with_credential(const Value& credential) const;

  const Settings& settings_;
  Value parameters_;
  http::ClientRequest plain_;
};

bool only_reads(const http::ClientRequest& request);

/// The same request, for `location`. Nothing if that is in another origin, or the body was a stream.
std::optional<http::ClientRequest> moved_within_origin(http::ClientRequest request,
                                                       std::string_view location);

/// The GET that follows a 301 or 302. Another origin gets none of the headers, which may be credentials.
http::ClientRequest redirected(const http::ClientRequest& request, std::string_view location);

}  // namespace ebb::modules::http_client
