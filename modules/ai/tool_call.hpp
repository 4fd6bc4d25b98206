// One call of a tool, and whether the model may hear of its failure.
//
// A model that hears of a failure is likely to try again. So it hears of none after which another try could
// make an action's change twice, and of none that is meant to stop the run.
#pragma once

#include <cstdint>

#include "modules/ai/toolbox.hpp"

namespace ebb::modules::ai {

enum class OnToolError : std::uint8_t { Feedback, Throw };

/// Takes `{id, name, arguments}`, and gives `{toolCallId, name, content, error?}`. In a durable run it is a
/// step of the journal.
Value call_tool(const Toolbox& tools, const Value& call, OnToolError on_error);

}  // namespace ebb::modules::ai
