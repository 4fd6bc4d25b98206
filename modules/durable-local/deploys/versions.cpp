#include "modules/durable-local/deploys/versions.hpp"

#include <fmt/core.h>

#include "modules/durable-local/deploys/fit.hpp"
#include "modules/durable-local/replay/failed_steps.hpp"

namespace ebb::modules::durable_local {
namespace {

/// What is inside a failed call does not matter until a retry enters it again. By then the run would have
/// given up the steps that it was made with.
std::optional<std::string> misfit_after_retry(const Outline& outline, const History& history) {
  const std::vector<std::string> forgotten = entries_to_retry(history);
  if (forgotten.empty()) return std::nullopt;
  History remaining = history;
  for (const std::string& path : forgotten) remaining.erase(path);
  return misfit(outline, remaining);
}

}  // namespace

bool is_overridden(const History& history) {
  const auto first = history.lower_bound(kOverridePath);
  return first != history.end() && first->first.starts_with(kOverridePath);
}

Choice choose_version(Versions* versions, const RunRecord& run, const History& history) {
  if (!versions)
    return {.reason = fmt::format("the manifest has no workflow {} on this journal", run.workflow)};
  if (!run.damage.empty()) return {.reason = run.damage};
  const TodaysVersion& today = versions->today();
  std::optional<std::string> why;
  try {
    if (run.version == today.id) return {&today};
    why = misfit(today.outline, history);
    if (!why && run.status != status::kCancelling) why = misfit_after_retry(today.outline, history);
  } catch (const Error& damage) {
    return {.reason = damage.message()};
  }
  if (!why) return {&today};
  const Choice own = choose_own_version(*versions, run, *why);
  return own.version || !is_overridden(history) ? own : Choice{&today};
}

Choice choose_own_version(Versions& versions, const RunRecord& run, const std::string& misfit) {
  const auto held = [&](std::string_view why) {
    return Choice{.reason = fmt::format(
                      "it does not fit today's steps ({}), and cannot finish on its own: {}", misfit, why)};
  };
  if (run.version.empty()) return held("it began under an Ebb that did not keep them");
  try {
    return {&versions.kept(run.version), misfit};
  } catch (const Error& error) {
    if (error.code() != kStepsUnavailable) throw;
    return held(error.message());
  }
}

}  // namespace ebb::modules::durable_local
