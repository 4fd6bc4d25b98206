// For those who read a run's history without replaying it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "kernel/failure.hpp"
#include "modules/durable-local/journal/history.hpp"

namespace ebb::modules::durable_local {

/// A retry keeps these. Under a new holder, a claim that was not freed would refuse the step as a rival's.
/// Under a new id, a child run would start twice.
inline constexpr std::array<std::string_view, 2> kPinsThatOthersKnow{"holder", "run"};

/// The last part of a path, for a label that has occurred `earlier` times at its place.
inline std::string numbered_label(std::string_view label, std::int64_t earlier) {
  return std::string{label} + (earlier == 0 ? "" : "[" + std::to_string(earlier) + "]");
}

/// True if the body at `path` was recorded as a region that is repeated whole.
inline bool was_collapsed(const History& history, std::string_view path) {
  return history.contains(std::string{kCollapsedPath}.append(path));
}

/// True if `test` holds for the error of an entry, or for one of its causes.
template <class Test>
bool is_or_was_caused_by(const Value& error, const Test& test) {
  for (const Value* cause = &error; !cause->is_null(); cause = &(*cause)["cause"]) {
    if (test(*cause)) return true;
  }
  return false;
}

/// `error` is that of an entry.
inline bool is_stored_interruption(const Value& error) {
  return error["code"] == kCancelledCode && !error["data"][kernel::kInterruptedBy].is_null();
}

}  // namespace ebb::modules::durable_local
