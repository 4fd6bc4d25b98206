#include "schema/formats.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include <arpa/inet.h>
#include <re2/re2.h>

#include "schema/pattern.hpp"
#include "schema/uri.hpp"

namespace ebb::schema {
namespace {

bool is_date(std::string_view text) {
  static const RE2 shape{R"((\d{4})-(\d\d)-(\d\d))"};
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  return RE2::FullMatch(text, shape, &year, &month, &day) &&
         (std::chrono::year{year} / std::chrono::month{month} / std::chrono::day{day}).ok();
}

bool is_time(std::string_view text) {
  static const RE2 shape{R"(([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d))"};
  return RE2::FullMatch(text, shape);
}

bool is_date_time(std::string_view text) {
  const auto separator = text.find_first_of("Tt ");
  return separator != std::string_view::npos && is_date(text.substr(0, separator)) &&
         is_time(text.substr(separator + 1));
}

bool is_iso_duration(std::string_view text) {
  static const RE2 shape{R"(P(\d+W|(\d+Y)?(\d+M)?(\d+D)?(T(\d+H)?(\d+M)?(\d+S)?)?))"};
  return RE2::FullMatch(text, shape) && !text.ends_with('P') && !text.ends_with('T');
}

bool is_hostname(std::string_view text) {
  static const RE2 shape{
      R"([[:alnum:]]([[:alnum:]-]{0,61}[[:alnum:]])?(\.[[:alnum:]]([[:alnum:]-]{0,61}[[:alnum:]])?)*\.?)"};
  return text.size() <= 253 && RE2::FullMatch(text, shape);
}

bool is_email(std::string_view text) {
  static const RE2 mailbox{R"([\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*)"};
  const auto at = text.find('@');
  if (at == std::string_view::npos) return false;
  const auto domain = text.substr(at + 1);
  return RE2::FullMatch(text.substr(0, at), mailbox) && is_hostname(domain) &&
         domain.find('.') != std::string_view::npos && !domain.ends_with('.');
}

template <int Family>
bool is_address(std::string_view text) {
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  if (text.size() >= terminated.size() || text.find('\0') != std::string_view::npos) return false;
  std::ranges::copy(text, terminated.begin());
  in6_addr address{};
  return inet_pton(Family, terminated.data(), &address) == 1;
}

bool is_uuid(std::string_view text) {
  static const RE2 shape{R"((?i)(urn:uuid:)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})"};
  return RE2::FullMatch(text, shape);
}

bool is_json_pointer(std::string_view text) {
  static const RE2 shape{R"((/([^~/]|~[01])*)*)"};
  return RE2::FullMatch(text, shape);
}

bool is_relative_json_pointer(std::string_view text) {
  static const RE2 shape{R"((0|[1-9]\d*)(#|(/([^~/]|~[01])*)*))"};
  return RE2::FullMatch(text, shape);
}

bool is_regex(std::string_view text) { return Pattern{text}.error().empty(); }

constexpr auto kFormats = std::to_array<Format>({
    {"date", is_date},
    {"time", is_time},
    {"date-time", is_date_time},
    {"duration", is_iso_duration},
    {"email", is_email},
    {"hostname", is_hostname},
    {"ipv4", is_address<AF_INET>},
    {"ipv6", is_address<AF_INET6>},
    {"uri", is_uri},
    {"uri-reference", is_uri_reference},
    {"uuid", is_uuid},
    {"json-pointer", is_json_pointer},
    {"relative-json-pointer", is_relative_json_pointer},
    {"regex", is_regex},
});

}  // namespace

const Format* find_format(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &Format::name);
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace ebb::schema
