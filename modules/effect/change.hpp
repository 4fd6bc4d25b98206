// The `capture`, `execute` and `recover` of an action, compiled into the ledger's functions.
#pragma once

#include <functional>

#include "ebb/config.hpp"
#include "ebb/detail/effect_definition.hpp"

namespace ebb::modules::effect {

/// Applied to each output. It throws to refuse one.
using CheckOutput = std::function<Value(Value)>;

/// An absent config gives an empty result.
std::function<Value(const ledger::Call&)> compile_capture(const Config& config);
ledger::Change compile_change(const Config& config, const std::string& label,
                              const CheckOutput& check_output);

}  // namespace ebb::modules::effect
