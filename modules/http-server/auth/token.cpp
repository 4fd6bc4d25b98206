#include "modules/http-server/auth/token.hpp"

#include <algorithm>

#include "ebb/error.hpp"
#include "ebb/text.hpp"

namespace ebb::modules::http_server {
namespace {

/// Null if it is not JSON in base64url.
Value decode_token_part(std::string_view part) {
  try {
    return parse_json(decode_base64url(part).value_or(""));
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::optional<Token> Token::parse(std::string_view text) {
  if (std::ranges::count(text, '.') != 2) return std::nullopt;
  const std::string_view header = text.substr(0, text.find('.'));
  const std::string_view signature = text.substr(text.rfind('.') + 1);
  const std::string_view claims = text.substr(header.size() + 1, text.rfind('.') - header.size() - 1);
  Token token{.header = decode_token_part(header), .claims = decode_token_part(claims)};
  if (!token.header.is_map() || !token.claims.is_map() || !decode_base64url(signature)) return std::nullopt;
  token.flattened = Map{{"protected", header}, {"payload", claims}, {"signature", signature}};
  return token;
}

std::string encode_base64url(std::string_view bytes) {
  std::string text = encode_base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

std::optional<std::string> decode_base64url(std::string_view text) {
  if (text.find_first_of("+/=") != std::string_view::npos) return std::nullopt;
  std::string standard{text};
  std::ranges::replace(standard, '-', '+');
  std::ranges::replace(standard, '_', '/');
  return decode_base64(standard);
}

}  // namespace ebb::modules::http_server
