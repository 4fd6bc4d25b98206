#include "modules/durable-local/deploys/versions.hpp"

#include <fmt/core.h>

#include "modules/durable-local/deploys/changed_steps.hpp"
#include "modules/durable-local/deploys/fit.hpp"
#include "modules/durable-local/deploys/overrides.hpp"
#include "modules/durable-local/replay/failed_steps.hpp"

namespace ebb::modules::durable_local {
namespace {

/// What is inside a failed call does not matter until a retry enters it again. By then the run would have
/// given up the steps that it was made with.
std::optional<std::string> misfit_after_retry(const Outline& outline, const History& history,
                                              const Prints& fingerprints) {
  const std::vector<std::string> forgotten = entries_to_retry(history);
  if (forgotten.empty()) return std::nullopt;
  History remaining = history;
  for (const std::string& path : forgotten) remaining.erase(path);
  return misfit(outline, remaining, fingerprints);
}

std::optional<std::string> misfit_with_todays(Versions& versions, const RunRecord& run,
                                              const History& history) {
  const TodaysVersion& today = versions.today();
  if (run.version == today.id) return std::nullopt;
  if (const ChangedSteps changed = ChangedSteps::of(history); changed.given_up == today.id)
    return changed.reason;
  const OtherVersion own = run.version.empty() ? OtherVersion{} : versions.describe(run.version);
  if (own.is_newer) return "its own were deployed after this process had started";
  const Prints fingerprints =
      own.fingerprint.is_null() ? Prints{} : Prints{own.fingerprint, today.fingerprint};
  std::optional<std::string> why = misfit(today.outline, history, fingerprints);
  if (why || run.status == status::kCancelling) return why;
  return misfit_after_retry(today.outline, history, fingerprints);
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

}  // namespace

Choice choose_version(Versions* versions, const RunRecord& run, const History& history) {
  if (!versions)
    return {.reason = fmt::format("the manifest has no workflow {} on this journal", run.workflow)};
  if (!run.damage.empty()) return {.reason = run.damage};
  const TodaysVersion& today = versions->today();
  std::optional<std::string> why;
  try {
    why = misfit_with_todays(*versions, run, history);
  } catch (const Error& damage) {
    if (damage.code() != "ERR_DURABLE_JOURNAL_CORRUPT") throw;
    return {.reason = damage.message()};
  }
  if (!why) return {&today};
  const Choice own = choose_own_version(*versions, run, *why);
  return own.version || unused_overrides(history).empty() ? own : Choice{&today};
}

bool can_go_back(Versions& versions, const std::string& present, const std::string& earlier,
                 const History& history) {
  try {
    const Prints fingerprints{versions.describe(present).fingerprint, versions.describe(earlier).fingerprint};
    return !misfit(versions.kept(earlier).outline, history, fingerprints);
  } catch (const Error& error) {
    if (error.code() != kStepsUnavailable) throw;
    return false;
  }
}

}  // namespace ebb::modules::durable_local
