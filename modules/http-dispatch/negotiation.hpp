// Chooses a media type by a request's Accept header, as RFC 9110 section 12.5.1 says.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ebb::modules::http_dispatch {

/// The index of the offered type that `accept` likes best, the first among equals; nothing if it likes none.
/// The offers are in lower case and have no parameters. An offer of `*/*` suits any client.
std::optional<std::size_t> negotiate(std::span<const std::string> offers, std::string_view accept);

}  // namespace ebb::modules::http_dispatch
