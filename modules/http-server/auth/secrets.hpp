// The secrets that a server shares with its callers.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/config.hpp"

namespace ebb::modules::http_server {

/// The fewest bytes of an API key, or of a webhook's secret.
inline constexpr std::size_t kShortestSecret = 16;

/// `field` is one secret or, while it is being rotated, a list. Logs censor them from now on.
/// Throws ERR_INVALID_VALUE for one that is too short, or has white space at either end.
std::vector<std::string> read_secrets(const Config& field, std::size_t fewest_bytes = kShortestSecret);

/// The time that it takes depends only on the sizes.
bool equal_in_constant_time(std::string_view left, std::string_view right);

}  // namespace ebb::modules::http_server
