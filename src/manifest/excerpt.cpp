#include "manifest/excerpt.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "manifest/beside.hpp"
#include "manifest/contracts.hpp"
#include "manifest/linker.hpp"
#include "manifest/stored_nodes.hpp"

namespace ebb::manifest {
namespace {

List stored_list(const Value& value) { return value.is_null() ? List{} : value.as_list(); }

class ExcerptLoader {
 public:
  ExcerptLoader(Excerpt& excerpt, std::string_view title, const RunningProgram& running, Workspace& workspace,
                Binder& binder, const BuiltinLoader& load_builtin)
      : excerpt_{excerpt},
        title_{title},
        running_{running},
        workspace_{workspace},
        binder_{binder},
        load_builtin_{load_builtin} {}

  void load(const Value& data) {
    modules_ = data["modules"].as_list();
    const List scopes = stored_list(data["scopes"]);
    // The subjects are matched, and then the scopes around them from the inside out.
    const std::size_t innermost = running_.running_scopes.size() - 1;
    const auto match = [&](std::size_t depth) {
      return innermost - std::min(innermost, scopes.size() - depth);
    };

    const Module& running_root = *running_.running_scopes[match(0)].second;
    module_ = workspace_.graph.root = &load_module(0, &running_root, running_root.directory);
    excerpt_.enclosures.push_back({.scope = module_->scope, .running = match(0)});
    for (std::size_t i = 0; i < scopes.size(); ++i) enter(scopes[i], match(i + 1));
    excerpt_.subject = &add_hidden(data["subject"]);
  }

 private:
  void require_no_errors() const {
    for (const Diagnostic& diagnostic : workspace_.diagnostics) {
      if (diagnostic.severity != Severity::Error) continue;
      throw Error{diagnostic.code,
                  fmt::format("{}: {}", diagnostic.position.to_string(), diagnostic.message)};
    }
  }

  Node& restore(const Value& document, const Module& module) {
    if (!document["kind"].is_string()) throw Error{"ERR_CORRUPT_VALUE", "a document has no kind"};
    return restore_document(workspace_.storage, document, module, title_,
                            std::string{document["metadata"]["name"].as_string()});
  }

  /// `running` is today's module under the same aliases, and may be null.
  const Module& load_module(std::size_t index, const Module* running,
                            const std::filesystem::path& directory) {
    if (index >= modules_.size() || !begun_.insert(index).second)
      throw Error{"ERR_CORRUPT_VALUE", "an import leads to no module of its own"};
    const Value& stored = modules_[index];
    Module& module = workspace_.storage.modules.emplace_back();
    module.name = stored["name"].as_string();
    module.metadata = Map{{"name", module.name}};
    module.directory = running ? running->directory : directory;
    module.fragments = running_.graph.root->fragments;
    module.document = &restore(
        Map{{"kind", "Telo.Library"}, {"metadata", module.metadata}, {"exports", stored["exports"]}}, module);
    module.file = module.document->position.file;
    if (const Value& imports = stored["imports"]; !imports.is_null()) {
      for (const auto& [alias, source] : imports.as_map())
        add_import(module, alias.as_string(), source, running);
    }

    ModuleDocuments documents;
    for (const Value& kind : stored_list(stored["kinds"])) documents.kinds.push_back(&restore(kind, module));
    for (const Value& resource : stored_list(stored["resources"]))
      documents.resources.push_back(&restore(resource, module));
    for (const Value& named : stored_list(stored["named"]))
      documents.named.push_back(name_resource(named, module, running ? running->scope : nullptr));
    link_module(workspace_, binder_, module, documents);
    require_no_errors();

    note_identities(stored, *module.scope);
    for (const Value& read : stored_list(stored["reads"])) excerpt_.reads[&module].emplace(read.as_string());
    return module;
  }

  void add_import(Module& module, std::string_view alias, const Value& source, const Module* running) {
    const Import* todays = running ? running->find_import(alias) : nullptr;
    const Module* target =
        source.is_string()
            ? load_builtin_(source.as_string())
            : &load_module(source.as_uint(), todays ? todays->target : nullptr, module.directory);
    require_no_errors();
    module.imports.push_back(&workspace_.storage.imports.emplace_back(Import{
        .alias = std::string{alias},
        .importer = &module,
        .target = target,
        .index = module.imports.size(),
        .position = module.document->position,
        .declaration = module.document,
    }));
  }

  /// It has today's fields and contracts where it can, as a table's columns type the statements that name it.
  Resource name_resource(const Value& named, const Module& module, const Scope* running) {
    const Node& document =
        restore(Map{{"kind", named["written"]}, {"metadata", Map{{"name", named["name"]}}}}, module);
    Resource resource{.name = std::string{named["name"].as_string()},
                      .module = &module,
                      .position = document.position,
                      .kind_node = document.find("kind")};
    const Resource* todays = running ? running->find(resource.name) : nullptr;
    if (todays && named["kind"] == todays->kind->canonical_name) {
      resource.kind = todays->kind;
      resource.config = todays->config;
      resource.input_type = todays->input_type;
      resource.output_type = todays->output_type;
    } else {
      resource.config = &restore_document(workspace_.storage, Map{}, module, title_, resource.name);
      resource.kind = &kind_named(named["kind"].as_string(), *resource.config);
    }
    return resource;
  }

  /// Today's, or else one that has only its name.
  const Kind& kind_named(std::string_view canonical_name, const Node& empty) {
    for (const Module* module : running_.graph.modules) {
      const auto found = std::ranges::find(module->kinds, canonical_name, &Kind::canonical_name);
      if (found != module->kinds.end()) return **found;
    }
    return workspace_.storage.kinds.emplace_back(Kind{
        .name = std::string{canonical_name.substr(canonical_name.rfind('.') + 1)},
        .canonical_name = std::string{canonical_name},
        .module = &empty.module(),
        .document = &empty,
        .position = empty.position,
    });
  }

  void note_identities(const Value& stored, const Scope& scope) {
    for (const Value& named : stored_list(stored["named"])) {
      if (!named["identity"].is_null())
        excerpt_.identities.emplace(scope.find(named["name"].as_string()), named["identity"]);
    }
  }

  void resolve_contracts_from(std::size_t first_resource) {
    resolve_contracts(workspace_, {}, std::span{workspace_.graph.resources}.subspan(first_resource));
    require_no_errors();
  }

  const Resource& add_hidden(const Value& document) {
    const std::size_t first_resource = workspace_.graph.resources.size();
    const Resource* added =
        binder_.add_hidden(restore(document, *module_), *excerpt_.enclosures.back().scope);
    resolve_contracts_from(first_resource);
    return *added;
  }

  Scope& open_template(Excerpt::Enclosure& enclosure) {
    const Kind* kind = enclosure.owner->kind;
    for (std::size_t i = 0; kind && i < enclosure.level; ++i) kind = kind->parent;
    if (!kind) throw Error{"ERR_CORRUPT_VALUE", "a scope belongs to no kind"};
    module_ = kind->module;
    Scope& scope = binder_.open_scope(Scope::Type::Template, module_->scope);
    scope.kind = kind;
    return scope;
  }

  void enter(const Value& stored, std::size_t running) {
    Excerpt::Enclosure enclosure{.running = running};
    if (!stored["owner"].is_null()) {
      enclosure.owner = &add_hidden(stored["owner"]);
      enclosure.level = stored["level"].as_uint();
    }
    Scope& scope = enclosure.owner ? open_template(enclosure)
                                   : binder_.open_scope(Scope::Type::With, excerpt_.enclosures.back().scope);
    enclosure.scope = &scope;
    excerpt_.enclosures.push_back(enclosure);

    const std::size_t first_resource = workspace_.graph.resources.size();
    for (const Value& named : stored_list(stored["named"]))
      binder_.declare_named(name_resource(named, *module_, running_.running_scopes[running].first), scope);
    for (const Value& resource : stored_list(stored["resources"]))
      binder_.declare(restore(resource, *module_), scope);
    binder_.bind_declared(scope);
    resolve_contracts_from(first_resource);
    note_identities(stored, scope);
  }

  Excerpt& excerpt_;
  std::string_view title_;
  const RunningProgram& running_;
  Workspace& workspace_;
  Binder& binder_;
  const BuiltinLoader& load_builtin_;
  List modules_;
  std::set<std::size_t> begun_;
  /// That of the innermost scope so far.
  const Module* module_ = nullptr;
};

}  // namespace

Excerpt load_excerpt(const Value& data, std::string_view title, const RunningProgram& running) {
  if (data["format"] != kExcerptFormat) {
    throw Error{"ERR_CORRUPT_VALUE",
                fmt::format("they have format {}, and this release of Ebb reads format {}",
                            to_json(data["format"]), kExcerptFormat)};
  }
  Excerpt excerpt;
  const auto build = [&](Workspace& workspace, Binder& binder, const BuiltinLoader& load_builtin) {
    ExcerptLoader{excerpt, title, running, workspace, binder, load_builtin}.load(data);
  };
  excerpt.graph = load_beside(running.graph, running.catalogue, build).graph;
  return excerpt;
}

}  // namespace ebb::manifest
