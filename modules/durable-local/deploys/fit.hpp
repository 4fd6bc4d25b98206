// Whether a run can go on with given steps. Nothing is called: the steps are walked with the recorded
// decisions.
#pragma once

#include <optional>
#include <string>

#include "modules/durable-local/deploys/outline.hpp"
#include "modules/durable-local/journal/history.hpp"

namespace ebb::modules::durable_local {

/// Nothing if a replay of the steps would account for the whole history. Otherwise why not, as in "it has
/// passed steps/paid/charge, but the manifest has steps/paid/check before that".
///
/// What is inside a finished call does not matter, nor what comes after the step in hand. Where the outline
/// or the history does not tell, the run fits. Throws ERR_DURABLE_JOURNAL_CORRUPT.
std::optional<std::string> misfit(const Outline& outline, const History& history);

}  // namespace ebb::modules::durable_local
