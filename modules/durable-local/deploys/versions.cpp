#include "modules/durable-local/deploys/versions.hpp"

#include <fmt/core.h>

#include "modules/durable-local/deploys/fit.hpp"

namespace ebb::modules::durable_local {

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
    if (run.version != today.id) why = misfit(today.outline, history);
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
