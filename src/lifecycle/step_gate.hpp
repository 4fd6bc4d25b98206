// The port through which a fault sweep fails lifecycle steps, whatever controller they belong to.
#pragma once

#include <string>

namespace ebb::lifecycle {

/// Called before each step's body and after each yield. What it throws fails the chain there.
using StepGate = void (*)(const std::string& owner, const std::string& reason);

/// For the whole process. Null, as at the start, removes it.
void set_step_gate(StepGate gate);

}  // namespace ebb::lifecycle
