// JSON, base64, percent-encoding and hashes.
#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "cel/functions.hpp"
#include "cel/functions/digest.hpp"
#include "ebb/error.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

Value write_json(Call& call) {
  call.budget.expand(call[0]);
  try {
    return to_json(call[0]);
  } catch (const Error& error) {
    return call.fail(error.message());
  }
}

Value read_json(Call& call) {
  const std::string_view text = call[0].is_string() ? call.text(0) : call[0].as_bytes();
  Value parsed;
  try {
    parsed = parse_json(text);
  } catch (const Error& error) {
    return call.fail(error.message());
  }
  call.budget.expand(parsed);
  return parsed;
}

/// Also takes the URL alphabet, blanks and missing padding.
std::optional<std::string> decode_any_base64(std::string_view text) {
  std::string standard;
  for (const char c : text) {
    if (c == '-' || c == '_') {
      standard += c == '-' ? '+' : '/';
    } else if (c != ' ' && c != '\t' && c != '\r' && c != '\n') {
      standard += c;
    }
  }
  standard.erase(standard.find_last_not_of('=') + 1);
  if (standard.size() % 4 == 1) return std::nullopt;
  standard.append((4 - standard.size() % 4) % 4, '=');
  return decode_base64(standard);
}

template <bool AsText>
Value from_base64(Call& call) {
  const auto bytes = decode_any_base64(call.text(0));
  if (!bytes) return call.fail("the text is not valid base64");
  return AsText ? Value{repair_utf8(*bytes)} : Value::bytes(*bytes);
}

Value bytes_as_base64(Call& call) { return encode_base64(call[0].as_bytes()); }

Value percent_encode(Call& call) {
  constexpr auto kKept = boost::urls::unreserved_chars + boost::urls::grammar::lut_chars{"!*'()"};
  return boost::urls::encode(call.text(0), kKept);
}

Value percent_decode(Call& call) {
  const auto encoded = boost::urls::make_pct_string_view(call.text(0));
  if (!encoded) return call.fail("a % is not followed by two hexadecimal digits");
  const std::string decoded = encoded->decode();
  return is_utf8(decoded) ? Value{decoded} : call.fail("the decoded text is not valid UTF-8");
}

Value hex_digest(Call& call, const std::string& hash) {
  return hash.empty() ? call.fail("OpenSSL does not offer this algorithm; try 'sha256'")
                      : Value{encode_hex(hash)};
}

Value hmac_of(Call& call) {
  return hex_digest(call, keyed_digest(std::string{call.text(0)}.c_str(), call.text(1), call.text(2)));
}

Value byte_at(Call& call) {
  const std::string_view bytes = call[0].as_bytes();
  const auto index = static_cast<std::size_t>(call[1].as_int());
  return index < bytes.size() ? Value{static_cast<unsigned char>(bytes[index])}
                              : call.fail("index out of range");
}

}  // namespace

std::vector<Function> encoding_functions() {
  return {
      {"json(dyn): string", write_json},
      {"parseJson(string): dyn", read_json},
      {"bytes.json(): dyn", read_json},
      {"base64Encode(string): string", [](Call& call) { return Value{encode_base64(call.text(0))}; }},
      {"base64Decode(string): string", from_base64<true>},
      {"bytesToBase64(bytes): string", bytes_as_base64},
      {"bytes.base64(): string", bytes_as_base64},
      {"bytesFromBase64(string): bytes", from_base64<false>},
      {"bytes.hex(): string", [](Call& call) { return Value{encode_hex(call[0].as_bytes())}; }},
      {"bytes.at(int): int", byte_at},
      {"urlEncode(string): string", percent_encode},
      {"urlDecode(string): string", percent_decode},
      {"md5(string): string", [](Call& call) { return hex_digest(call, digest("md5", call.text(0))); }},
      {"sha1(string): string", [](Call& call) { return hex_digest(call, digest("sha1", call.text(0))); }},
      {"sha256(string): string", [](Call& call) { return hex_digest(call, digest("sha256", call.text(0))); }},
      {"sha512(string): string", [](Call& call) { return hex_digest(call, digest("sha512", call.text(0))); }},
      {"hmac(string, string, string): string", hmac_of},
  };
}

}  // namespace ebb::cel
