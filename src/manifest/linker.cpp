#include "manifest/linker.hpp"

#include <fmt/format.h>

#include "manifest/contracts.hpp"
#include "manifest/kinds.hpp"
#include "manifest/names.hpp"
#include "manifest/schemas.hpp"

namespace ebb::manifest {
namespace {

void make_visible(Module& module, const std::string& alias, const Module& library) {
  for (const auto& [name, kind] : library.exported_kinds)
    module.visible_kinds.emplace(fmt::format("{}.{}", alias, name), kind);
}

void bind_module_document(Binder& binder, Module& module) {
  const Node& document = *module.document;
  const Field& field =
      binder.fields().root({module.fragments->find(module.is_application ? "Application" : "Library")});
  edit(document).field = &field;
  const auto bind = [&](const Node* node, const Field& governing) {
    if (node) binder.bind(edit(*node), governing, {module.scope, Timing::Creation});
  };
  module.variables = document.find("variables");
  module.secrets = document.find("secrets");
  if (module.is_application) {
    module.ports = document.find("ports");
    module.targets = document.find("targets");
    module.logging = document.find("logging");
    bind(module.targets, binder.fields().member(field, "targets"));
    bind(module.logging, binder.fields().member(field, "logging"));
    seal(edit(document));
  }
  for (const Import* import : module.imports) {
    for (const Node* node : {import->variables, import->secrets, import->logging})
      bind(node, Node::no_field());
  }
}

/// The entries of `exports.KEY` that are text. Each other one is reported.
std::vector<const Node*> export_entries(Workspace& workspace, const Module& module, const std::string& key) {
  const Node* list = module.document->at("exports/" + key);
  std::vector<const Node*> entries;
  if (!list) return entries;
  for (const Node* entry : list->children) {
    if (entry->is_string()) {
      entries.push_back(entry);
      continue;
    }
    workspace.diagnostics
        .error("INVALID_EXPORT", entry->position,
               fmt::format("'{}' must be a plain string: the '!ref' tag is not allowed here", entry->path()))
        .with_help("write 'name' for one of this module's own, or 'Alias.name' for an imported one");
  }
  return entries;
}

std::string exported_name(const Node& entry) {
  return std::string{entry.text().substr(entry.text().find('.') + 1)};
}

void export_kinds(Workspace& workspace, Module& module) {
  if (!module.document->at("exports/kinds")) {
    for (const Kind* kind : module.kinds) module.exported_kinds.emplace(kind->name, kind);
  }
  for (const Node* entry : export_entries(workspace, module, "kinds")) {
    const auto name = exported_name(*entry);
    const bool is_own = name == entry->text();
    const Kind* kind = is_own ? module.find_kind("Self." + name) : resolve_kind(workspace, *entry);
    if (kind) {
      module.exported_kinds.emplace(name, kind);
    } else if (is_own) {
      std::vector<std::string> names;
      names.reserve(module.kinds.size());
      for (const Kind* own : module.kinds) names.push_back(own->name);
      workspace.diagnostics
          .warning("INVALID_EXPORT", entry->position, fmt::format("this module declares no kind '{}'", name))
          .with_suggestion(name, names);
    }
  }
}

void export_resources(Workspace& workspace, Module& module) {
  for (const Node* entry : export_entries(workspace, module, "resources")) {
    Node resolved = *entry;
    resolved.scope = module.scope;
    resolve_reference(workspace, resolved, entry->text(), fmt::format("Telo.Library '{}'", module.name));
    if (!resolved.reference.target) continue;
    module.exported_resources.emplace(exported_name(*entry),
                                      Export{resolved.reference.target, resolved.reference.route});
  }
}

}  // namespace

void link_module(Workspace& workspace, Binder& binder, Module& module, const ModuleDocuments& documents) {
  Scope& scope = binder.open_scope(Scope::Type::Module, nullptr);
  module.scope = &scope;
  workspace.graph.modules.push_back(&module);
  if (module.is_unreadable) return;

  make_visible(module, "Telo", *workspace.graph.modules.front());
  for (const Import* import : module.imports) make_visible(module, import->alias, *import->target);
  declare_kinds(workspace, module, documents.kinds);
  export_kinds(workspace, module);

  const auto first_resource = workspace.graph.resources.size();
  for (const Resource& named : documents.named) binder.declare_named(named, scope);
  for (Node* document : documents.resources) binder.declare(*document, scope);
  for (const Kind* kind : module.kinds) edit(*kind).field = &binder.fields().root(schemas_of(*kind));
  binder.bind_declared(scope);
  for (const Kind* kind : module.kinds) bind_kind(workspace, binder, edit(*kind));
  bind_module_document(binder, module);
  export_resources(workspace, module);
  resolve_contracts(workspace, module.kinds, std::span{workspace.graph.resources}.subspan(first_resource));
}

}  // namespace ebb::manifest
