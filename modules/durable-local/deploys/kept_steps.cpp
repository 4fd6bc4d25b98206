#include "modules/durable-local/deploys/kept_steps.hpp"

#include <fmt/core.h>

#include "kernel/excerpts/live_excerpt.hpp"
#include "kernel/excerpts/writer.hpp"
#include "kernel/instance.hpp"
#include "modules/durable-local/deploys/digests.hpp"
#include "modules/durable-local/deploys/fingerprint.hpp"
#include "modules/durable-local/deploys/versions.hpp"
#include "modules/effect/action_identity.hpp"
#include "value/encoding.hpp"

namespace ebb::modules::durable_local {
namespace {

bool is_implemented_by(const manifest::Kind& kind, std::string_view module, std::string_view name) {
  if (kind.module->builtin_name == module && kind.name == name) return true;
  return kind.parent && !kind.body && kind.controllers.empty() &&
         is_implemented_by(*kind.parent, module, name);
}

bool is_action_kind(const manifest::Kind& kind) { return is_implemented_by(kind, "effect", "Action"); }

/// False if a variable or a secret may have gone into its id or version.
bool has_literal_identity(const manifest::Resource& action) {
  const auto is_literal_in = [](const manifest::Node& fields) {
    const manifest::Node* id = fields.find("id");
    const manifest::Node* version = fields.find("version");
    return (!id || id->is_constant) && (!version || version->is_constant);
  };
  const manifest::Node* fields = action.config;
  for (const manifest::Kind* kind = action.kind; kind; kind = kind->parent) {
    if (kind->base) fields = kind->base;
  }
  return is_literal_in(*fields);
}

std::string digest_of_action(std::string_view id, std::int64_t version) {
  return short_hash_of(fmt::format("{}@{}", id, version));
}

/// An action's identity is `{id, version}`, or `{digest}` of both where they are computed.
class WorkflowRules final : public kernel::ExcerptRules {
 public:
  bool is_opaque(const manifest::Kind& kind) const override {
    return is_action_kind(kind) || is_shared(kind);
  }

  // A step in hand must come to the same action again, and an event to the type that it was awaited with.
  bool counts_as_steps(const manifest::Kind& kind) const override {
    return is_action_kind(kind) || is_implemented_by(kind, "durable", "Await");
  }

  bool is_shared(const manifest::Kind& kind) const override {
    return kind.capability == manifest::Capability::Provider ||
           is_implemented_by(kind, "durable-local", "Workflow");
  }

  Value identity_of(const kernel::Instance& instance) const override {
    const manifest::Resource& declared = instance.declaration();
    if (!is_action_kind(*declared.kind)) return {};
    kernel::Lineage lineage{instance};
    lineage.sketch(instance);
    const auto [id, version] = effect::action_identity(lineage.config(), declared, instance.name());
    if (!has_literal_identity(declared)) return Map{{"digest", digest_of_action(id, version)}};
    return Map{{"id", id}, {"version", version}};
  }

  std::string describe(const Value& identity, const manifest::Resource& named) const override {
    if (identity["id"].is_null())
      return fmt::format("the id and version that the action '{}' of {} had", named.name, named.module->name);
    return fmt::format("version {} of the action {}", identity["version"].as_int(),
                       identity["id"].as_string());
  }

  std::string key_of(const Value& identity) const override {
    if (identity["id"].is_null()) return std::string{identity["digest"].as_string()};
    return digest_of_action(identity["id"].as_string(), identity["version"].as_int());
  }

  // A second ledger would have no worker, and the run no scope in it.
  bool may_add(const manifest::Module& builtin) const override { return builtin.builtin_name != "effect"; }
};

const WorkflowRules kWorkflowRules;

}  // namespace

KeptSteps keep_steps(ResourceContext& workflow) {
  Value data = kernel::write_excerpt(kernel::Instance::of(workflow), {"steps", "outputs"}, kWorkflowRules);
  const std::string steps = short_hash_of(encode_value(data));
  Value fingerprint = fingerprint_of(kernel::Instance::of(workflow).declaration(), steps);
  std::string id = short_hash_of(steps + encode_value(fingerprint));
  return {std::move(id), std::move(data), std::move(fingerprint)};
}

RevivedSteps::RevivedSteps(ResourceContext& workflow, const Value& data) {
  try {
    excerpt_ = std::make_unique<kernel::LiveExcerpt>(data, "kept steps", kernel::Instance::of(workflow),
                                                     kWorkflowRules);
  } catch (const Error& error) {
    if (error.code() != kernel::kExcerptUnavailable) throw;
    throw Error{std::string{kStepsUnavailable}, error.message()};
  }
}

RevivedSteps::~RevivedSteps() = default;

const Config& RevivedSteps::config() const { return excerpt_->subject().config(); }

const manifest::Resource& RevivedSteps::declaration() const { return excerpt_->subject().declaration(); }

}  // namespace ebb::modules::durable_local
