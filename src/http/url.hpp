// URLs, percent-encoding and query strings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ebb/value.hpp"

namespace ebb::http {

/// An absolute http or https URL.
struct Url {
  /// Escapes what a URL cannot hold, such as spaces. Throws ERR_HTTP_URL_INVALID.
  static Url parse(std::string_view text);
  /// Where a `Location` header leads from here. Throws ERR_HTTP_URL_INVALID.
  Url resolve(std::string_view reference) const;

  std::string origin() const;
  /// For messages: without the user, password and query, which may be secrets.
  std::string redacted() const { return origin() + path; }

  std::string text;
  std::string scheme;
  std::string host;
  /// Zero if the URL names none.
  std::uint16_t port = 0;
  std::string path;
};

/// Nothing, if an escape is malformed.
std::optional<std::string> percent_decode(std::string_view text);

/// Reads `a=1&b=2&b=3` as `{a: "1", b: ["2", "3"]}`. A part with a malformed escape stays as it was written.
Map parse_query(std::string_view query);
/// The reverse, as browsers write a form. A value that is not a string is written as to_text() gives it.
std::string format_query(const Map& parameters);

}  // namespace ebb::http
