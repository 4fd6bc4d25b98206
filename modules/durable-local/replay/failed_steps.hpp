// What a failed run must forget in order to try its failed step again. The history alone tells.
#pragma once

#include <string>
#include <vector>

#include "modules/durable-local/journal/history.hpp"

namespace ebb::modules::durable_local {

/// The paths, in order, of the failure that ended the run, from where it arose up through each call that
/// passed it on, and of every deadline. What remains fits the steps that made the history.
///
/// - Of a step with retries only the last attempt goes, and of a fan-out each item's own failure.
/// - The innermost call loses its inputs and the terms of its wait, unless it has finished a step, pinned
///   a value in a collapsed region, or was interrupted with its answer there. A claim's holder and a child
///   run's id stay.
/// - A `finally` that the failure passed goes whole. So does a failed `catch` that made no call, and then the
///   failed step is that of the `try`.
///
/// Throws ERR_DURABLE_JOURNAL_CORRUPT.
std::vector<std::string> entries_to_retry(const History& history);

}  // namespace ebb::modules::durable_local
