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
/// - The innermost call loses the terms of its wait. It loses its inputs too, unless something that followed
///   from them stays: a finished step, a claim's holder, a child run's id or a pin in a collapsed region.
/// - A `finally` that the failure passed goes whole. So does a failed `catch` that made no call, and then the
///   failed step is that of the `try`.
///
/// Throws ERR_DURABLE_JOURNAL_CORRUPT.
std::vector<std::string> entries_to_retry(const History& history);

}  // namespace ebb::modules::durable_local
