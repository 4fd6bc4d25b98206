// `x-ebb-separate-run: {reason, rejoinedBy?}`, on a list of steps or on a reference.
//
// What the slot holds is recorded as a run of its own, and the call returns without waiting for it. The run
// starts on a root context, inside only the zone that the slot itself provides. If a resource sets the field
// that `rejoinedBy` names, a later call can meet an earlier run, and then fails with that run's error.
#pragma once

#include <string_view>

#include "manifest/node.hpp"

namespace ebb::check {

inline constexpr std::string_view kSeparateRun = "x-ebb-separate-run";

inline bool holds_separate_run(const manifest::Node& slot) {
  return slot.field->keyword(kSeparateRun) != nullptr;
}

// These take a slot that holds one.
inline std::string_view reason_for_separate_run(const manifest::Node& slot) {
  return slot.field->keyword(kSeparateRun)->text_of("reason");
}

inline bool can_be_rejoined(const manifest::Node& slot) {
  const std::string_view field = slot.field->keyword(kSeparateRun)->text_of("rejoinedBy");
  return !field.empty() && slot.parent->find(field) != nullptr;
}

}  // namespace ebb::check
