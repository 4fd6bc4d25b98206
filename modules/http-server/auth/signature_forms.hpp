// How each sender of webhooks writes its signature, and what it signs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/config.hpp"
#include "http/headers.hpp"

namespace ebb::modules::http_server {

struct SignatureForm {
  /// What a request's headers say.
  struct Claim {
    /// One right one is enough: a sender that is rotating its secret signs with both.
    std::vector<std::string> signatures;
    /// Seconds since 1970, as sent. Nothing if the form signs no time.
    std::optional<std::string> timestamp{};
    /// What is signed ahead of the body.
    std::string preamble{};
  };

  /// From a route's `signature`. Throws ERR_INVALID_VALUE for a field that its form has no use for.
  static SignatureForm of(const Config& config);

  /// The one that has the signatures. All names of headers are in lower case.
  std::string header;
  std::function<Claim(const http::Headers&)> read;
  std::string algorithm = "sha256";
  /// Otherwise hex.
  bool is_base64 = false;
  /// Nothing for a malformed secret.
  std::optional<std::string> (*key_of)(std::string_view secret) = [](std::string_view secret) {
    return std::optional{std::string{secret}};
  };
  // Where the event's id is: in a header, in a member of the body, or nowhere.
  std::string id_header{};
  std::string id_member{};
};

}  // namespace ebb::modules::http_server
