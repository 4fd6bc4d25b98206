#include "kernel/excerpts/draft.hpp"

#include <fmt/core.h>

#include "manifest/stored_nodes.hpp"

namespace ebb::kernel {
namespace {

void set_unless_empty(Map& stored, std::string_view key, List items) {
  if (!items.empty()) stored.set(key, std::move(items));
}

List stored_names(const std::set<std::string>& names) {
  List list;
  for (const std::string& name : names) list.push_back(name);
  return list;
}

Map with_fields(Map map, const std::map<std::string, Value>& fields) {
  for (const auto& [key, value] : fields) map.set(manifest::store_key(key), value);
  return map;
}

/// How the library's `exports.kinds` spells the kind: `Name`, or `Alias.Name` for one that it hands on.
std::string export_entry_of_kind(const manifest::Module& library, const std::string& name) {
  if (const manifest::Node* entries = library.document->at("exports/kinds")) {
    for (const manifest::Node* entry : entries->children) {
      if (entry->text() == name || entry->text().ends_with("." + name)) return std::string{entry->text()};
    }
  }
  return name;
}

}  // namespace

ScopeDraft* ScopeDraft::holder_of(const manifest::Resource& resource) {
  if (live && &live->declared() == resource.scope) return this;
  return parent ? parent->holder_of(resource) : nullptr;
}

void ScopeDraft::store_in(Map& stored) const {
  List kept;
  for (const auto& [name, document] : resources) kept.push_back(document);
  set_unless_empty(stored, "resources", std::move(kept));
  List only_named;
  for (const auto& [name, entry] : named) {
    if (!resources.contains(name)) only_named.push_back(entry);
  }
  set_unless_empty(stored, "named", std::move(only_named));
}

ModuleDraft& ModuleDraft::import(const std::string& alias) {
  auto& draft = imports[alias];
  if (!draft) {
    LiveModule& imported = *live.find_import(alias);
    draft = std::make_unique<ModuleDraft>(imported, !imported.declared().is_builtin());
  }
  return *draft;
}

ModuleDraft& ModuleDraft::reach(std::span<const manifest::Import* const> route, const std::string& name) {
  if (route.empty()) return *this;
  ModuleDraft& library = import(route.front()->alias);
  library.exported_resources.insert(route.size() > 1 ? fmt::format("{}.{}", route[1]->alias, name) : name);
  return library.reach(route.subspan(1), name);
}

ModuleDraft& ModuleDraft::reach_kind(std::string_view written) {
  const manifest::Module& module = live.declared();
  const manifest::Kind& kind = *module.find_kind(written);
  const std::string alias{written.substr(0, written.find('.'))};
  if (kind.module == &module || !module.find_import(alias)) return *this;
  ModuleDraft& library = import(alias);
  const std::string entry = export_entry_of_kind(library.live.declared(), kind.name);
  library.exported_kinds.insert(entry);
  return entry == kind.name ? library : library.reach_kind(entry);
}

void ModuleDraft::store_in(List& modules) const {
  const std::size_t index = modules.size();
  modules.push_back({});
  Map stored{{"name", live.declared().name}};
  Map sources;
  for (const auto& [alias, library] : imports) {
    sources.set(alias,
                library->is_stored ? Value{modules.size()} : "ebb:" + library->live.declared().builtin_name);
    if (library->is_stored) library->store_in(modules);
  }
  if (!sources.empty()) stored.set("imports", sources);

  Map exports;
  set_unless_empty(exports, "kinds", stored_names(exported_kinds));
  set_unless_empty(exports, "resources", stored_names(exported_resources));
  if (!exports.empty()) stored.set("exports", exports);

  List documents;
  for (const auto& [name, kind] : kinds) {
    Map document = kind.document;
    if (!kind.is_whole && document.contains("base")) document.set("base", with_fields({}, kind.base));
    documents.push_back(document);
  }
  set_unless_empty(stored, "kinds", std::move(documents));
  scope.store_in(stored);
  set_unless_empty(stored, "reads", stored_names(reads));
  modules.set(index, stored);
}

Value OwnerDraft::store() const { return with_fields(head_of_document(declared), fields); }

Map head_of_document(const manifest::Resource& resource) {
  return {{"kind", resource.kind_node->text()}, {"metadata", Map{{"name", resource.name}}}};
}

}  // namespace ebb::kernel
