// Values as text, and text as values.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "ebb/value.hpp"

namespace ebb {

/// For messages and interpolation: a string as it is, an Object as `<type>`, anything else as JSON.
std::string to_text(const Value& value);

/// Reads a manifest's length of time, a number and a unit: 250ms, 1.5s, 10m, 24h, 30d.
/// Throws ERR_INVALID_DURATION.
std::chrono::milliseconds parse_duration(std::string_view text);

/// `bytes` with each invalid sequence replaced by U+FFFD. A string Value should hold nothing else.
std::string repair_utf8(std::string_view bytes);

std::string encode_base64(std::string_view bytes);
/// Nothing if `text` is not base64.
std::optional<std::string> decode_base64(std::string_view text);

}  // namespace ebb
