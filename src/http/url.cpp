#include "http/url.hpp"

#include <algorithm>
#include <charconv>

#include <boost/url/encode.hpp>
#include <boost/url/grammar/lut_chars.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <boost/url/url.hpp>
#include <fmt/format.h>

#include "ebb/error.hpp"
#include "http/headers.hpp"
#include "value/text.hpp"

namespace ebb::http {
namespace {

namespace urls = boost::urls;

constexpr urls::grammar::lut_chars kFormCharacters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789*-._ ";
constexpr urls::grammar::lut_chars kPathAndQueryCharacters = urls::pchars + '/' + '?';

[[noreturn]] void throw_invalid_url(std::string_view problem) {
  // The URL itself may hold a secret, and one that does not parse cannot be redacted.
  throw Error{"ERR_HTTP_URL_INVALID",
              fmt::format("The URL {}. Write it as http://host/path or https://host/path.", problem)};
}

bool starts_with_escape(std::string_view text) {
  return text.size() >= 3 && text[0] == '%' && urls::make_pct_string_view(text.substr(0, 3)).has_value();
}

/// Drops the fragment, and escapes what people leave bare in a path or a query.
std::string escape_reference(std::string_view text) {
  text = trim(text.substr(0, text.find('#')));
  std::size_t path = 0;
  if (const std::size_t slash = text.find_first_of("/?");
      slash < text.size() && text.substr(slash, 2) == "//") {
    path = std::min(text.find_first_of("/?", slash + 2), text.size());
  }
  std::string escaped{text.substr(0, path)};
  for (std::size_t at = path; at < text.size(); ++at) {
    if (kPathAndQueryCharacters(text[at]) || starts_with_escape(text.substr(at))) {
      escaped += text[at];
    } else {
      escaped += fmt::format("%{:02X}", static_cast<unsigned char>(text[at]));
    }
  }
  return escaped;
}

std::string decode_form_part(std::string_view part) {
  std::string spaced{part};
  std::ranges::replace(spaced, '+', ' ');
  if (part.find('%') == std::string_view::npos) return spaced;
  const std::optional<std::string> decoded = percent_decode(spaced);
  return decoded && is_utf8(*decoded) ? *decoded : spaced;
}

std::string encode_form_part(const Value& part) {
  std::string encoded = urls::encode(to_text(part), kFormCharacters);
  std::ranges::replace(encoded, ' ', '+');
  return encoded;
}

}  // namespace

Url Url::parse(std::string_view text) {
  Url url{.text = escape_reference(text)};
  const auto parts = urls::parse_uri(url.text);
  if (!parts) throw_invalid_url("is relative or malformed");
  url.scheme = to_lower_ascii(parts->scheme());
  url.host = to_lower_ascii(std::string{parts->encoded_host()});
  // Boost.URL's port_number() wraps past 65535.
  const std::string_view port = parts->port();
  std::from_chars(port.begin(), port.end(), url.port);
  url.path = std::string{parts->encoded_path()};
  if (url.scheme != "http" && url.scheme != "https") throw_invalid_url("is neither http nor https");
  if (url.host.empty()) throw_invalid_url("has no host");
  if (!port.empty() && url.port == 0) throw_invalid_url("has a port outside 1 to 65535");
  return url;
}

Url Url::resolve(std::string_view reference) const {
  const std::string escaped = escape_reference(reference);
  const auto relative = urls::parse_uri_reference(escaped);
  urls::url target;
  if (!relative || !urls::resolve(urls::url_view{text}, *relative, target)) {
    throw_invalid_url("of a redirect is malformed");
  }
  return parse(target.buffer());
}

std::string Url::origin() const {
  return port == 0 ? fmt::format("{}://{}", scheme, host) : fmt::format("{}://{}:{}", scheme, host, port);
}

std::optional<std::string> percent_decode(std::string_view text) {
  const auto encoded = urls::make_pct_string_view(text);
  if (!encoded) return std::nullopt;
  return encoded->decode();
}

Map parse_query(std::string_view query) {
  Map parameters;
  for (const std::string_view pair : split_list(query, '&')) {
    const std::size_t equals = std::min(pair.find('='), pair.size());
    Value name = decode_form_part(pair.substr(0, equals));
    Value value = decode_form_part(pair.substr(std::min(equals + 1, pair.size())));
    if (const Value* earlier = parameters.find_key(name)) {
      List all = earlier->is_list() ? earlier->as_list() : List{*earlier};
      parameters.set(name, nullptr);  // leaves `all` unshared, so that it grows in place
      all.push_back(std::move(value));
      value = std::move(all);
    }
    parameters.set(std::move(name), std::move(value));
  }
  return parameters;
}

std::string format_query(const Map& parameters) {
  std::string query;
  for (const auto& [name, value] : parameters) {
    for (const Value& item : value.is_list() ? value.as_list() : List{value}) {
      if (!query.empty()) query += '&';
      query += encode_form_part(name) + '=' + encode_form_part(item);
    }
  }
  return query;
}

}  // namespace ebb::http
