// A JWT as it was sent, taken apart. Nothing in it is to be believed until a TokenKey has verified it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ebb/value.hpp"

namespace ebb::modules::http_server {

struct Token {
  /// Nothing unless `text` has three parts, of which the first two are JSON objects.
  static std::optional<Token> parse(std::string_view text);

  Value header;
  Value claims;
  /// The same token in JWS's flattened JSON form.
  Value flattened;
};

/// Without padding, as JOSE writes it.
std::string encode_base64url(std::string_view bytes);
std::optional<std::string> decode_base64url(std::string_view text);

}  // namespace ebb::modules::http_server
