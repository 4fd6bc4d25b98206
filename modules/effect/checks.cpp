// What `ebb check` proves about actions. What it cannot tell from the manifest, the ledger refuses at run
// time.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cel/references.hpp"
#include "check/calls/call_graph.hpp"
#include "modules/effect/controllers.hpp"
#include "value/text.hpp"

namespace ebb::modules::effect {
namespace {

bool is_effect_kind(const check::Vertex& vertex, std::string_view name) {
  for (const manifest::Kind* kind = vertex.resource ? vertex.resource->kind : nullptr; kind;
       kind = kind->parent) {
    if (kind->body) return false;
    if (kind->module->builtin_name == "effect" && kind->name == name) return true;
  }
  return false;
}

/// The field that the controller will get, through any `base` that merely forwards it. Null if absent.
const manifest::Node* effective_field(const manifest::Resource& resource, std::string_view name) {
  const manifest::Node* field = resource.config->find(name);
  bool is_first_base = true;
  for (const manifest::Kind* kind = resource.kind; kind; kind = kind->parent) {
    if (!kind->base) continue;
    field = kind->base->find(name);
    const auto path = field && is_first_base ? field->self_path() : std::nullopt;
    if (path) field = resource.config->at(fmt::format("{}", fmt::join(*path, "/")));
    is_first_base = false;
  }
  return field;
}

bool is_required_boundary(const check::Vertex& vertex) {
  if (!is_effect_kind(vertex, "Boundary")) return false;
  const manifest::Node* recovery = effective_field(*vertex.resource, "recovery");
  return !recovery || recovery->text() == "required";
}

void check_recovery_required(const check::CallGraph& calls, manifest::Diagnostics& diagnostics) {
  const auto opens = [](const check::Region& region) { return is_required_boundary(*region.provider); };
  // Only the nearest boundary counts.
  const auto follows = [](const check::Edge& edge) {
    const check::Vertex& caller = *edge.caller;
    return is_required_boundary(caller) ||
           (!is_effect_kind(caller, "Boundary") && !is_effect_kind(caller, "Scope"));
  };
  const check::Containment required{calls, opens, follows};
  for (const auto& inside : required.contents()) {
    const check::Vertex& action = *inside.vertex;
    if (!is_effect_kind(action, "Action") || effective_field(*action.resource, "recover")) continue;
    auto& diagnostic =
        diagnostics.error("EFFECT_RECOVERY_REQUIRED", action.resource->position,
                          fmt::format("{} cannot be undone, but runs inside {}, which requires that",
                                      action.describe(), inside.region->provider->describe()));
    diagnostic.with_label("has no `recover`")
        .with_help("give it a `recover`, call it outside the boundary, or set `recovery: best-effort` there");
    required.add_path(diagnostic, inside);
  }
}

/// `'ID' (version N)`. Empty if an expression decides either.
std::string identity_of(const manifest::Resource& action) {
  const manifest::Node* id = effective_field(action, "id");
  const manifest::Node* version = effective_field(action, "version");
  const bool is_computed = id ? !id->is_constant : action.name.find("{self}") != std::string::npos;
  if (is_computed || (version && !version->is_constant)) return {};
  return fmt::format("'{}' (version {})", id ? to_text(id->value) : action.module->name + "." + action.name,
                     version ? to_text(version->value) : "1");
}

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

/// An action's inputs, capture and output are stored exactly, because its undo needs them so.
void check_stored_secrets(const check::CallGraph& calls, manifest::Diagnostics& diagnostics) {
  std::set<const manifest::Node*> seen;
  for (const check::Vertex& action : calls.vertices()) {
    if (!is_effect_kind(action, "Action")) continue;
    const auto check = [&](const manifest::Node* stored) {
      if (stored && seen.insert(stored).second) warn_of_secrets_in(*stored, action, diagnostics);
    };
    for (const check::Edge* call : action.callers) check(call->site->reference.inputs);
    for (const std::string_view path : {"capture/output", "execute/output", "execute/verify/output"})
      check(action.resource->config->at(path));
  }
}

}  // namespace

void check_actions(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  if (std::ranges::none_of(graph.modules,
                           [](const manifest::Module* module) { return module->builtin_name == "effect"; }))
    return;
  const check::CallGraph calls{graph};
  check_recovery_required(calls, diagnostics);
  check_duplicate_ids(calls, diagnostics);
  check_stored_secrets(calls, diagnostics);
}

}  // namespace ebb::modules::effect
