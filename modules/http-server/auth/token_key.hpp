// A key that verifies tokens. It has exactly one algorithm, which follows from its type.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "modules/http-server/auth/libjose.hpp"
#include "modules/http-server/auth/token.hpp"

namespace ebb::modules::http_server {

class TokenKey {
 public:
  /// HS256.
  static TokenKey of_secret(std::string_view secret);
  // These give RS256 for an RSA key of at least 2048 bits, ES256 for one on P-256, and otherwise nothing.
  static std::optional<TokenKey> of_pem(std::string_view pem);
  /// Also nothing for a key that is marked for another algorithm, or not for signatures.
  static std::optional<TokenKey> of_jwk(const Value& jwk);

  /// The token names this key's algorithm, and no other key.
  bool fits(const Token& token) const;
  bool verifies(const Token& token) const;

 private:
  TokenKey(std::string_view algorithm, Value id, const Map& jwk);

  Value algorithm_;
  /// Its `kid`, or null.
  Value id_;
  libjose::Json jwk_;
};

using TokenKeys = std::vector<TokenKey>;

}  // namespace ebb::modules::http_server
