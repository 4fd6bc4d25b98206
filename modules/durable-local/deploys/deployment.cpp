#include "modules/durable-local/deploys/deployment.hpp"

#include <fmt/core.h>

namespace ebb::modules::durable_local {

Versions* Deployment::find(std::string_view workflow) const {
  const auto found = workflows.find(workflow);
  return found == workflows.end() ? nullptr : found->second;
}

std::string Deployment::threat_to(const Cohort& cohort) const {
  Versions* versions = find(cohort.workflow);
  if (!versions) return was_ours(cohort.workflow) ? "the manifest no longer has that workflow" : "";
  if (cohort.version.empty()) return "they began under an Ebb that did not keep their steps";
  try {
    if (cohort.version != versions->today().id) versions->kept(cohort.version);
    return "";
  } catch (const Error& error) {
    if (error.code() != kStepsUnavailable) throw;
    return error.message();
  }
}

Outlook Deployment::outlook_of(Store& store, const RunRecord& run) const {
  Versions* versions = find(run.workflow);
  if (!versions && !was_ours(run.workflow)) return {Outlook::Kind::OtherApplication};
  if (!versions && may_be_anothers(run.workflow)) {
    return {Outlook::Kind::Held,
            fmt::format(
                "the manifest has no workflow {} on this journal. If its application was renamed, run that "
                "under the old name until its runs have ended: no other can undo their changes",
                run.workflow)};
  }
  const bool needs_history = versions && run.version != versions->today().id;
  Choice choice =
      choose_version(versions, run, needs_history ? store.runs().load(run.id).history : History{});
  if (!choice.version) return {Outlook::Kind::Held, std::move(choice.reason)};
  return {choice.reason.empty() ? Outlook::Kind::GoesOn : Outlook::Kind::OwnSteps, std::move(choice.reason)};
}

}  // namespace ebb::modules::durable_local
