// Whether a run can go on with given steps. Nothing is called: the steps are walked with the recorded
// decisions.
#pragma once

#include <optional>
#include <string>

#include "modules/durable-local/deploys/outline.hpp"
#include "modules/durable-local/deploys/reuse.hpp"
#include "modules/durable-local/journal/history.hpp"

namespace ebb::modules::durable_local {

/// Nothing if a replay of the steps would account for the whole history. Otherwise why not, as in "it has
/// passed steps/paid/charge, but the manifest has steps/paid/check before that".
///
/// `fingerprints` are of the run's own steps and of those outlined. With them, all that the replay would
/// reuse must be written the same in both, and a run of which the outline does not tell does not fit. Without
/// them only the shape counts. What comes after the step in hand never does. Throws
/// ERR_DURABLE_JOURNAL_CORRUPT.
std::optional<std::string> misfit(const Outline& outline, const History& history,
                                  const Prints& fingerprints = {});

}  // namespace ebb::modules::durable_local
