#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cel/references.hpp"
#include "modules/effect/checks/checks.hpp"
#include "value/text.hpp"

namespace ebb::modules::effect {
namespace {

/// `'ID' (version N)`. Empty if an expression decides either.
std::string identity_of(const manifest::Resource& action) {
  const manifest::Node* id = effective_field(action, "id");
  const manifest::Node* version = effective_field(action, "version");
  const bool is_computed = id ? !id->is_constant : action.name.find("{self}") != std::string::npos;
  if (is_computed || (version && !version->is_constant)) return {};
  return fmt::format("'{}' (version {})", id ? to_text(id->value) : action.module->name + "." + action.name,
                     version ? to_text(version->value) : "1");
}

/// A slot that does not say where its inputs are, as that of an agent's tool, has them beside it. May be
/// null.
const manifest::Node* inputs_of(const manifest::Node& call) {
  if (call.reference.inputs) return call.reference.inputs;
  return call.parent ? call.parent->find("inputs") : nullptr;
}

void warn_of_secrets_in(const manifest::Node& stored, const check::Vertex& action,
                        manifest::Diagnostics& diagnostics) {
  stored.for_each([&](const manifest::Node& node) {
    for (const manifest::Expression& expression : node.expressions) {
      for (const cel::MemberChain& chain : cel::member_chains(expression.ast)) {
        if (chain.names.front() != "secrets") continue;
        diagnostics
            .warning("EFFECT_SECRET_STORED", expression.position,
                     fmt::format("{} goes into the receipt of {}, which the ledger stores as it is",
                                 fmt::join(chain.names, "."), action.describe()))
            .with_help("read the secret in the `inputs` of the action's own `execute` and `recover`");
      }
    }
  });
}

void check_unneeded_alone(const check::Vertex& action, const manifest::Node& recover,
                          manifest::Diagnostics& diagnostics) {
  const manifest::Node* unneeded = recover.find("unneeded");
  if (!unneeded) return;
  for (const manifest::Node* field : recover.children) {
    if (field == unneeded || field->is_default) continue;
    diagnostics
        .error("EFFECT_UNNEEDED_NOT_ALONE", field->key_position,
               fmt::format("{}: `recover.unneeded` says that there is no undo, so `recover.{}` has no use",
                           action.describe(), field->key))
        .with_help(fmt::format("remove `{}`, or remove `unneeded` if the change needs an undo", field->key));
  }
}

/// `resource` is one resource or a list of them. An expression may give anything.
bool may_have_id(const manifest::Node* resource) {
  if (!resource) return false;
  if (resource->is_list()) return std::ranges::any_of(resource->children, may_have_id);
  const manifest::Node* id = resource->find("id");
  return resource->is_computed() || (id && !(id->is_string() && id->text().empty()));
}

void check_conflict_findable(const check::Vertex& action, const manifest::Node& recover,
                             manifest::Diagnostics& diagnostics) {
  if (recover.text_of("onConflict") != "list" || may_have_id(effective_field(*action.resource, "resource")))
    return;
  diagnostics
      .error(
          "EFFECT_RESOURCE_ID_REQUIRED", recover.find("onConflict")->position,
          fmt::format("{}: `onConflict: list` finds conflicts by the `id` of a `resource`, and it has none",
                      action.describe()))
      .with_help("say what the action changes, with `resource: {type: ..., id: ...}`");
}

}  // namespace

void check_duplicate_ids(const check::CallGraph& calls, manifest::Diagnostics& diagnostics) {
  std::map<std::string, const manifest::Resource*> first_with;
  for (const check::Vertex& vertex : calls.vertices()) {
    const std::string identity = is_effect_kind(vertex, "Action") ? identity_of(*vertex.resource) : "";
    if (identity.empty()) continue;
    const auto [first, is_new] = first_with.emplace(identity, vertex.resource);
    if (is_new) continue;
    const manifest::Node* id = effective_field(*vertex.resource, "id");
    auto& diagnostic = diagnostics.error(
        "EFFECT_DUPLICATE_ID", id ? id->position : vertex.resource->position,
        fmt::format("two actions have the id {}, so a receipt could not tell which one undoes it", identity));
    if (first->second == vertex.resource) {
      diagnostic.with_help(
          "it has two instances, through imports or a template: compute `id` from a variable or from `self`");
    } else {
      diagnostic.with_note(first->second->position, "the other one")
          .with_help("give one of them another `id` or `version`");
    }
  }
}

void check_recover_fields(const check::CallGraph& calls, manifest::Diagnostics& diagnostics) {
  for (const check::Vertex& action : calls.vertices()) {
    if (!is_effect_kind(action, "Action")) continue;
    const manifest::Node* recover = effective_field(*action.resource, "recover");
    if (!recover) continue;
    check_unneeded_alone(action, *recover, diagnostics);
    check_conflict_findable(action, *recover, diagnostics);
  }
}

/// An action's inputs, capture and output are stored exactly, because its undo needs them so.
void check_stored_secrets(const check::CallGraph& calls, manifest::Diagnostics& diagnostics) {
  std::set<const manifest::Node*> seen;
  for (const check::Vertex& action : calls.vertices()) {
    if (!is_effect_kind(action, "Action")) continue;
    const auto check = [&](const manifest::Node* stored) {
      if (stored && seen.insert(stored).second) warn_of_secrets_in(*stored, action, diagnostics);
    };
    for (const check::Edge* call : action.callers) {
      check(inputs_of(*call->site));
      if (!is_effect_kind(*call->caller, "AfterKept")) continue;
      for (const check::Edge* queueing : call->caller->callers) check(inputs_of(*queueing->site));
    }
    for (const std::string_view path : {"capture/output", "execute/output", "execute/verify/output"})
      check(action.resource->config->at(path));
  }
}

}  // namespace ebb::modules::effect
