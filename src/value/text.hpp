// The small encodings that every layer needs, beside the public ones of ebb/text.hpp.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "ebb/text.hpp"
#include "ebb/value.hpp"

namespace ebb {

/// Appends what to_json() returns.
void append_json(std::string& out, const Value& value);

/// The shortest text that reads back exactly, spelled as JSON writers do: 2, 0.5, 1e+21, 1e-7.
std::string format_double(double number);
/// RFC 3339 in UTC, with 0, 3, 6 or 9 decimals.
std::string format_timestamp(Timestamp instant);
/// The same, for a time of the system's clock.
std::string format_time(std::chrono::sys_time<std::chrono::milliseconds> time);
/// Seconds with an `s`: "1.5s".
std::string format_duration(Duration length);

bool is_utf8(std::string_view bytes);
/// `text` must be valid UTF-8.
std::size_t count_code_points(std::string_view text);
/// The longest start of valid UTF-8 that has at most `max_bytes` and splits no character.
std::string_view cut_utf8(std::string_view text, std::size_t max_bytes);
/// Some editors and frameworks begin UTF-8 text with one.
std::string_view without_byte_order_mark(std::string_view text);
std::string to_lower_ascii(std::string_view text);
std::string_view trim(std::string_view text);

std::string encode_hex(std::string_view bytes);

}  // namespace ebb
