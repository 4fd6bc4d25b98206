#include <fmt/format.h>

#include "cel/references.hpp"
#include "check/expressions/site.hpp"

namespace ebb::check {
namespace {

/// The resource whose `status` a chain reads, as `resources.db.status` or `resources.Alias.db.status` do.
const manifest::Resource* reporter_read_by(const std::vector<std::string>& chain,
                                           const manifest::Node& node) {
  if (chain.size() < 3 || chain[0] != "resources" || !node.scope) return nullptr;
  const manifest::Resource* resource = chain[2] == "status" ? node.scope->find(chain[1]) : nullptr;
  const manifest::Import* import = node.module().find_import(chain[1]);
  if (import && chain.size() > 3 && chain[3] == "status") {
    const auto exported = import->target->exported_resources.find(chain[2]);
    if (exported != import->target->exported_resources.end()) resource = exported->second.resource;
  }
  return resource && resource->kind->inherited("status") ? resource : nullptr;
}

void add_started_resources(const manifest::Node* root,
                           std::unordered_set<const manifest::Resource*>& started) {
  if (!root) return;
  root->for_each([&](const manifest::Node& node) {
    const manifest::Uses& uses = node.reference.uses;
    const bool passes_control = uses.call || uses.detached || uses.trigger_inbound || uses.trigger_consumer;
    if (node.reference.target && (passes_control || uses.unknown())) started.insert(node.reference.target);
  });
}

}  // namespace

void report_never_evaluated(const Site& site) {
  site.diagnostics
      .error("CEL_IN_NON_EVAL_FIELD", site.node.position,
             fmt::format("{}: CEL at '{}' is never evaluated: the field has no x-telo-eval or x-telo-context",
                         site.owner, site.node.path()))
      .with_help("write the value itself; text that contains ${{ }} takes the tag !literal");
}

void check_determinism(const Site& site, const manifest::Expression& expression) {
  for (const cel::Node* call : cel::nondeterministic_calls(expression.ast)) {
    site.diagnostics
        .warning("CEL_NONDETERMINISTIC_IN_COMPILE_FIELD", expression.position_of(call->begin, call->end),
                 fmt::format("{}: '{}' is evaluated once at startup, so `{}()` is baked in at load",
                             site.owner, site.node.path(), call->name))
        .with_help("if it should change, move it to a field that is evaluated for each call");
  }
}

void ObservedState::check(const Site& site, const manifest::Expression& expression, bool at_startup) {
  for (const cel::MemberChain& chain : cel::member_chains(expression.ast)) {
    const manifest::Resource* reporter = reporter_read_by(chain.names, site.node);
    if (!reporter) continue;
    if (at_startup) {
      site.diagnostics
          .error(
              "OBSERVED_STATE_IN_STARTUP_FIELD", expression.position,
              fmt::format("{}: '{}' is resolved once at startup, so '{}' does not exist yet: '{}' reports it "
                          "only while the application is running",
                          site.owner, site.node.path(), fmt::join(chain.names, "."), reporter->name))
          .with_help("read it in a field that is evaluated for each call, such as a step's inputs");
    } else if (!is_ever_run(*reporter)) {
      site.diagnostics
          .error("OBSERVED_STATE_NEVER_RUN", expression.position,
                 fmt::format("{}: '{}' reports '{}' only while it is running, and nothing starts it",
                             site.owner, reporter->name, chain.names.back()))
          .with_help(
              fmt::format("add '!ref {}' to a targets list, or invoke it from a step", reporter->name));
    }
  }
}

bool ObservedState::is_ever_run(const manifest::Resource& resource) {
  // Whoever imports a library may start its resources; a template may start its own.
  if (!graph_.root->is_application || resource.scope->type == manifest::Scope::Type::Template) return true;
  if (!run_) {
    run_.emplace();
    for (const manifest::Resource* each : graph_.resources) add_started_resources(each->config, *run_);
    for (const manifest::Module* module : graph_.modules) {
      add_started_resources(module->targets, *run_);
      for (const manifest::Kind* kind : module->kinds) add_started_resources(kind->base, *run_);
    }
  }
  return run_->contains(&resource);
}

}  // namespace ebb::check
