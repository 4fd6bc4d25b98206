// Handles the items of a source, several at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "ebb/value.hpp"

namespace ebb::modules::run {

using NextItem = std::function<std::optional<Value>()>;
using HandleItem = std::function<void(const Value& item, std::int64_t index)>;

/// Calls `handle` for each item, on the caller's context, with at most `limit` in hand. `next` is called by
/// one fiber at a time, and only when an item can be handled at once.
///
/// After a failure nothing more starts, and it is thrown once the items in hand have ended. A suspension
/// parks only its own item, and is thrown when all the others have ended without a failure. A failure
/// ends the waits of the parked ones.
void fan_out(const NextItem& next, std::int64_t limit, const HandleItem& handle);

}  // namespace ebb::modules::run
