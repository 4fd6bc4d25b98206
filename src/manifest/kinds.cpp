#include "manifest/kinds.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include "manifest/load.hpp"
#include "manifest/names.hpp"
#include "manifest/schemas.hpp"

namespace ebb::manifest {
namespace {

constexpr std::array kCapabilities{Capability::Service,  Capability::Runnable, Capability::Invocable,
                                   Capability::Provider, Capability::Mount,    Capability::Sink,
                                   Capability::Type};

void declare_kind(Workspace& workspace, Module& module, const Node& document) {
  const Node* name = document.at("metadata/name");
  if (!name || !name->is_string()) {
    workspace.diagnostics.error("MISSING_KIND_OR_NAME", document.position,
                                "this kind is missing required 'metadata.name'");
    return;
  }
  const std::string suffix = "." + std::string{name->text()};
  if (const Kind* earlier = module.find_kind("Self" + suffix)) {
    workspace.diagnostics
        .error("DUPLICATE_KIND", name->position, fmt::format("the kind '{}' is declared twice", name->text()))
        .with_note(earlier->position, "it is first declared here");
    return;
  }
  const auto prefix = name->parent->text_of("module");
  Kind& kind = workspace.storage.kinds.emplace_back(Kind{
      .name = std::string{name->text()},
      .canonical_name = (prefix.empty() ? module.name : std::string{prefix}) + suffix,
      .module = &module,
      .document = &document,
      .position = name->position,
      .is_abstract = document.text_of("kind") == "Telo.Abstract",
      .base = document.find("base"),
      .inputs = document.find("inputs"),
      .result = document.find("result"),
  });
  if (const Node* controllers = document.find("controllers")) {
    for (const Node* controller : controllers->children) kind.controllers.emplace_back(controller->text());
  }
  module.kinds.push_back(&kind);
  module.visible_kinds.emplace("Self" + suffix, &kind);
  // An alias that is spelled like the module's own name wins.
  if (!module.find_import(module.name)) module.visible_kinds.emplace(module.name + suffix, &kind);
  if (!prefix.empty()) module.visible_kinds.emplace(kind.canonical_name, &kind);
}

/// Links each kind after those that it builds on, and cuts a link that would close a cycle.
class KindLinker {
 public:
  KindLinker(Workspace& workspace, const Module& module)
      : workspace_{workspace}, unlinked_{module.kinds.begin(), module.kinds.end()} {}

  void link(const Kind& kind) {
    if (unlinked_.erase(&kind) == 0) return;
    chain_.push_back(&kind);
    if (const Node* parent = kind.document->find("extends")) edit(kind).parent = find_parent(*parent);
    const Node* capability = kind.document->find("capability");
    const Kind* own_role = capability ? find_role(*capability) : nullptr;
    chain_.pop_back();
    inherit_capability(edit(kind), own_role);
  }

 private:
  const Kind* build_on(const Kind* other, const Node& name) {
    if (!other) return nullptr;
    if (std::ranges::find(chain_, other) != chain_.end()) {
      workspace_.diagnostics.error(
          "EXTENDS_CYCLE", name.position,
          fmt::format("'{}' builds on itself through '{}'", chain_.back()->name, name.text()));
      return nullptr;
    }
    if (chain_.size() < kMaxChainLength) link(*other);
    std::size_t length = unlinked_.contains(other) ? kMaxChainLength : 0;
    for (const Kind* ancestor = other; ancestor;
         ancestor = ancestor->parent ? ancestor->parent : ancestor->role) {
      ++length;
    }
    if (length < kMaxChainLength) return other;
    workspace_.diagnostics.error("MANIFEST_TOO_LARGE", name.position,
                                 fmt::format("a chain of kinds is past the limit of {}", kMaxChainLength));
    return nullptr;
  }

  const Kind* find_parent(const Node& name) {
    const auto text = name.text();
    const Module& module = name.module();
    if (const Kind* parent = module.find_kind(text)) return build_on(parent, name);
    const auto alias = text.substr(0, text.find('.'));
    const Import* import = module.find_import(alias);
    if (import && import->target->is_unreadable) return nullptr;
    if (alias == text || !(import || alias == "Self" || alias == "Telo")) {
      workspace_.diagnostics
          .error("EXTENDS_MALFORMED", name.position,
                 fmt::format("'extends: {}' must be in alias form, as in Sql.Connection, with Self, Telo or "
                             "an alias from this module's 'imports'",
                             text))
          .with_suggestion(text, visible_kind_names(module));
    } else {
      workspace_.diagnostics
          .error("EXTENDS_UNKNOWN_TARGET", name.position,
                 fmt::format("the 'extends' target '{}' is not an exported kind of '{}'", text, alias))
          .with_suggestion(text, visible_kind_names(module));
    }
    return nullptr;
  }

  const Kind* find_role(const Node& name) {
    const Kind* role = build_on(resolve_kind(workspace_, name), name);
    if (!role) return nullptr;
    if (role->canonical_name == "Telo.Executable" || !role->is_abstract) {
      workspace_.diagnostics
          .error("CAPABILITY_NOT_DECLARABLE", name.position,
                 fmt::format("'{}' is not a declarable lifecycle role", name.text()))
          .with_help(
              "write Telo.Invocable, Telo.Runnable, Telo.Service, Telo.Provider, Telo.Mount or Telo.Type");
      return nullptr;
    }
    if (role->module->builtin_name != "telo") {
      workspace_.diagnostics
          .warning("CAPABILITY_SHADOWS_EXTENDS", name.position,
                   fmt::format("'capability: {}' names a user-declared abstract", name.text()))
          .with_help(fmt::format("write 'extends: {}'", name.text()));
    }
    return role;
  }

  void inherit_capability(Kind& kind, const Kind* own_role) {
    const auto inherited = kind.parent ? kind.parent->capability : Capability::None;
    kind.role = own_role || !kind.parent ? own_role : kind.parent->role;
    kind.capability = own_role ? own_role->capability : inherited;
    for (const auto capability : kCapabilities) {
      const bool names_it =
          kind.module->builtin_name == "telo" && kind.canonical_name == to_string(capability);
      if (names_it) kind.capability = capability;
    }
    if (inherited == Capability::None || kind.capability == inherited) return;
    workspace_.diagnostics
        .error(
            "EXTENDS_CAPABILITY_MISMATCH", kind.document->find("capability")->position,
            fmt::format("'{}' declares 'capability: {}' but extends '{}', whose inherited capability is '{}'",
                        kind.name, kind.document->text_of("capability"), kind.document->text_of("extends"),
                        to_string(inherited)))
        .with_help("a capability is inherited and immutable: leave it out");
  }

  Workspace& workspace_;
  std::set<const Kind*> unlinked_;
  std::vector<const Kind*> chain_;
};

struct DelegateKey {
  std::string_view key;
  Kind::Delegate::Verb verb;
  std::string_view unknown_code;
};

constexpr std::array<DelegateKey, 4> kDelegateKeys{{
    {"invoke", Kind::Delegate::Verb::Invoke, "TEMPLATE_TARGET_UNKNOWN"},
    {"run", Kind::Delegate::Verb::Run, "TEMPLATE_TARGET_UNKNOWN"},
    {"provide", Kind::Delegate::Verb::Provide, "PROVIDE_TARGET_UNKNOWN"},
    {"mount", Kind::Delegate::Verb::Mount, "MOUNT_TARGET_UNKNOWN"},
}};

const Resource* find_delegate(Workspace& workspace, const Scope& body, const Node& node,
                              std::string_view code) {
  const Node* name_node = node.is_map() ? node.find("name") : &node;
  const auto name = name_node ? template_name(*name_node) : "";
  if (const auto found = body.named.find(name); found != body.named.end()) return found->second;
  std::vector<std::string> names;
  for (const Resource* resource : body.resources) {
    if (!resource->origin) names.push_back(resource->name);
  }
  workspace.diagnostics
      .error(std::string{code}, (name_node ? *name_node : node).position,
             fmt::format("'{}' names '{}', which does not match any entry's metadata.name in 'resources'",
                         node.key, name))
      .with_help(
          fmt::format("the entries are: {}; a name may be computed from self.name", fmt::join(names, ", ")))
      .with_suggestion(name, names);
  return nullptr;
}

Scope& open_template_scope(Binder& binder, const Kind& kind) {
  Scope& scope = binder.open_scope(Scope::Type::Template, kind.module->scope);
  scope.kind = &kind;
  return scope;
}

void bind_template(Workspace& workspace, Binder& binder, Kind& kind) {
  const Node* resources = kind.document->find("resources");
  const auto is_written = [&](const DelegateKey& delegate) { return kind.document->find(delegate.key); };
  if (!resources && std::ranges::none_of(kDelegateKeys, is_written)) return;

  Scope& body = open_template_scope(binder, kind);
  kind.body = &body;
  if (resources) {
    for (const Node* entry : resources->children) binder.declare(edit(*entry), body);
  }
  binder.bind_declared(body);
  for (const auto& [key, verb, unknown_code] : kDelegateKeys) {
    const Node* node = kind.document->find(key);
    if (node) kind.delegates.push_back({verb, find_delegate(workspace, body, *node, unknown_code), node});
  }
}

/// A `!ref` where a schema belongs names a type. One in data, as under `examples`, names nothing.
void bind_type_references(Binder& binder, const Node& schema) {
  if (schema.is_constant) return;
  if (schema.is_reference()) binder.bind(edit(schema), Node::no_field(), {schema.module().scope});
  for (const Node* inner : subschemas(schema)) bind_type_references(binder, *inner);
  for (const Node* inner : {schema.find("$ref"), schema.at("x-telo-type/of")}) {
    if (inner) bind_type_references(binder, *inner);
  }
}

}  // namespace

void declare_kinds(Workspace& workspace, Module& module, const std::vector<Node*>& documents) {
  for (const Node* document : documents) declare_kind(workspace, module, *document);
  KindLinker linker{workspace, module};
  for (const Kind* kind : module.kinds) linker.link(*kind);
}

void bind_kind(Workspace& workspace, Binder& binder, Kind& kind) {
  const Scope* module_scope = kind.module->scope;
  bind_template(workspace, binder, kind);
  if (kind.base) {
    kind.base_scope = &open_template_scope(binder, kind);
    const Field& field = kind.parent ? *kind.parent->field : Node::no_field();
    binder.bind(edit(*kind.base), field, {kind.base_scope, Timing::Creation});
  }
  for (const Node* mapping : {kind.inputs, kind.result}) {
    if (mapping)
      binder.bind(edit(*mapping), Node::no_field(), {kind.body ? kind.body : module_scope, Timing::Call});
  }
  for (const auto* key : {"schema", "status", "inputType", "outputType"}) {
    const Node* written = kind.document->find(key);
    const bool is_inline_type = written && written->key.ends_with("Type") && written->find("schema");
    for (const Node* part : is_inline_type ? written->children : std::vector{written}) {
      if (part) bind_type_references(binder, *part);
    }
  }
}

}  // namespace ebb::manifest
