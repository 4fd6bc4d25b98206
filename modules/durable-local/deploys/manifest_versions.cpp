#include "modules/durable-local/deploys/manifest_versions.hpp"

#include <fmt/core.h>

#include "kernel/host.hpp"

namespace ebb::modules::durable_local {

ManifestVersions::ManifestVersions(ResourceContext& workflow, Store& store)
    : workflow_{workflow}, store_{store} {
  today_.run = compile(workflow.config());
}

std::function<Value(const RunRecord&)> ManifestVersions::compile(const Config& config) const {
  return [&ctx = workflow_, steps = config["steps"].steps({"inputs", "boundary"}),
          outputs = config["outputs"].formula({"inputs", "boundary", "steps"})](const RunRecord& run) {
    return ctx.with_zone("steps", [&](const InvokeContext&, const ZoneEntry&) {
      const Value boundary = Map{{"ref", run.effects}};
      Value results = steps(run.inputs, boundary);
      return outputs ? outputs(run.inputs, boundary, results) : Map{{"steps", std::move(results)}};
    });
  };
}

const TodaysVersion& ManifestVersions::today() {
  std::call_once(described_, [this] {
    KeptSteps kept = keep_steps(workflow_);
    today_.id = std::move(kept.id);
    today_.steps = std::move(kept.data);
    today_.fingerprint = std::move(kept.fingerprint);
    today_.outline = outline_of(kernel::declaration_of(workflow_));
  });
  return today_;
}

OtherVersion ManifestVersions::describe(const std::string& id) {
  const std::lock_guard lock{describing_};
  if (const auto known = others_.find(id); known != others_.end()) return known->second;
  const std::optional<Store::VersionHead> head = store_.version_head(id);
  if (!head) return {};
  const bool is_newer = store_.time().now - head->deployed_at < io::Clock::now() - started_at_;
  return others_[id] = {head->fingerprint, is_newer};
}

const Version& ManifestVersions::kept(const std::string& id) {
  const std::lock_guard lock{reviving_};
  auto found = revived_.find(id);
  if (found == revived_.end() || (!found->second.steps && io::Clock::now() >= found->second.try_again_at))
    found = revived_.insert_or_assign(id, revive(id)).first;
  if (!found->second.steps) throw Error{std::string{kStepsUnavailable}, found->second.unavailable};
  return found->second.version;
}

ManifestVersions::Revived ManifestVersions::revive(const std::string& id) {
  Value data;
  try {
    data = store_.version(id);
  } catch (const Error& error) {
    if (error.code() != "ERR_DURABLE_JOURNAL_CORRUPT") throw;
    return {.unavailable = error.message()};
  }
  if (data.is_null()) return {.unavailable = fmt::format("the journal has lost their version {}", id)};
  try {
    auto steps = std::make_unique<RevivedSteps>(workflow_, data);
    Version version{id, compile(steps->config()), outline_of(steps->declaration())};
    return {std::move(steps), std::move(version)};
  } catch (const Error& error) {
    InvokeContext::current().cancellation().throw_if_cancelled();
    const bool is_a_reason = error.code() == kStepsUnavailable;
    return {.unavailable = (is_a_reason ? "" : "its steps cannot be set up: ") + error.message()};
  }
}

void ManifestVersions::close() {
  const std::lock_guard lock{reviving_};
  revived_.clear();
}

}  // namespace ebb::modules::durable_local
