#include "value/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>

#include <boost/beast/core/detail/base64.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include "ebb/error.hpp"

namespace ebb {
namespace {

namespace base64 = boost::beast::detail::base64;
namespace utf = boost::locale::utf;

constexpr std::int32_t kNanosPerSecond = 1'000'000'000;

std::string format_nanos(std::int32_t nanos) {
  if (nanos == 0) return "";
  if (nanos % 1'000'000 == 0) return fmt::format(".{:03}", nanos / 1'000'000);
  if (nanos % 1'000 == 0) return fmt::format(".{:06}", nanos / 1'000);
  return fmt::format(".{:09}", nanos);
}

// The length of the well-formed character that starts `bytes`, or 0.
std::size_t character_length(std::string_view bytes) {
  const auto* next = bytes.begin();
  const utf::code_point character = utf::utf_traits<char>::decode(next, bytes.end());
  return character == utf::illegal || character == utf::incomplete ? 0 : next - bytes.begin();
}

double milliseconds_per(std::string_view unit) {
  if (unit == "ms") return 1;
  if (unit == "s") return 1e3;
  if (unit == "m") return 60e3;
  if (unit == "h") return 3600e3;
  if (unit == "d") return 86400e3;
  return 0;
}

}  // namespace

std::string format_double(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  if (number == 0) return "0";
  const double size = std::abs(number);
  const bool plain = size >= 1e-6 && size < 1e21;
  std::array<char, 48> buffer{};
  const auto style = plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text{buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, style).ptr};
  if (const auto padded = text.find("e-0"); padded != std::string::npos) text.erase(padded + 2, 1);
  return text;
}

std::string format_timestamp(Timestamp instant) {
  const std::time_t seconds = instant.seconds;
  std::tm civil{};
  gmtime_r(&seconds, &civil);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", civil.tm_year + 1900, civil.tm_mon + 1,
                     civil.tm_mday, civil.tm_hour, civil.tm_min, civil.tm_sec, format_nanos(instant.nanos));
}

std::string format_time(std::chrono::sys_time<std::chrono::milliseconds> time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  const std::chrono::nanoseconds fraction = time - second;
  return format_timestamp({second.time_since_epoch().count(), static_cast<std::int32_t>(fraction.count())});
}

std::string format_duration(Duration length) {
  const bool borrows = length.seconds < 0 && length.nanos > 0;
  std::string decimals = format_nanos(borrows ? kNanosPerSecond - length.nanos : length.nanos);
  decimals.erase(decimals.find_last_not_of('0') + 1);
  if (borrows) return fmt::format("-{}{}s", -(length.seconds + 1), decimals);
  return fmt::format("{}{}s", length.seconds, decimals);
}

std::chrono::milliseconds parse_duration(std::string_view text) {
  constexpr double kLongest = 100 * 365 * 86400e3;
  const std::string_view trimmed = trim(text);
  double count = 0;
  const auto [unit, failure] =
      std::from_chars(trimmed.begin(), trimmed.end(), count, std::chars_format::fixed);
  const double scale = milliseconds_per(trim({unit, trimmed.end()}));
  const bool in_range = count >= 0 && count * scale <= kLongest;
  if (failure != std::errc{} || scale == 0 || !in_range) {
    throw Error{
        "ERR_INVALID_DURATION",
        fmt::format("invalid duration '{}': write a number and a unit (ms, s, m, h or d), such as 250ms "
                    "or 1.5s, of at most 100 years",
                    text)};
  }
  return std::chrono::milliseconds{std::llround(count * scale)};
}

bool is_utf8(std::string_view bytes) {
  bytes = {std::ranges::find_if(bytes, [](char byte) { return (byte & 0x80) != 0; }), bytes.end()};
  while (!bytes.empty()) {
    const std::size_t length = character_length(bytes);
    if (length == 0) return false;
    bytes.remove_prefix(length);
  }
  return true;
}

std::string repair_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t length = character_length(bytes);
    text += length == 0 ? "\uFFFD" : bytes.substr(0, length);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

std::size_t count_code_points(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return !utf::utf_traits<char>::is_trail(byte); });
}

std::string_view cut_utf8(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && (text[max_bytes] & 0xc0) == 0x80) --max_bytes;
  return text.substr(0, max_bytes);
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

std::string to_lower_ascii(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string encode_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(2 * bytes.size() + 4);
  for (const unsigned char byte : bytes) {
    text += kDigits[byte >> 4];
    text += kDigits[byte & 0x0f];
  }
  return text;
}

std::string encode_base64(std::string_view bytes) {
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

std::optional<std::string> decode_base64(std::string_view text) {
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  std::string bytes(text.size(), '\0');
  const auto [written, read] = base64::decode(bytes.data(), text.data(), text.size());
  if (read != text.size() || read % 4 == 1) return std::nullopt;
  bytes.resize(written);
  return bytes;
}

}  // namespace ebb
