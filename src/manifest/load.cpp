// Finds and reads the files of each module, imports first.
#include "manifest/load.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include "manifest/beside.hpp"
#include "manifest/files.hpp"
#include "manifest/globs.hpp"
#include "manifest/import_source.hpp"
#include "manifest/linker.hpp"
#include "manifest/tags.hpp"
#include "manifest/version.hpp"
#include "manifest/yaml.hpp"

namespace ebb::manifest {
namespace {

/// telo.yaml and grammar.yaml: the name and the text of each.
constexpr std::array<std::pair<std::string_view, std::string_view>, 2> kCoreFiles{{
#include "core_files.inc"
}};

bool is_module_document(const Node* document) {
  const auto kind = document->text_of("kind");
  return kind == "Telo.Application" || kind == "Telo.Library";
}

/// The same for every path to one file.
std::string file_identity(const std::filesystem::path& path) {
  std::error_code reported_on_reading;
  const auto resolved = std::filesystem::weakly_canonical(path, reported_on_reading);
  return (resolved.empty() ? path : resolved).string();
}

class Loader {
 public:
  Loader(Loaded& loaded, const Catalogue& catalogue)
      : workspace_{*storage_, loaded.graph, loaded.diagnostics}, binder_{workspace_}, catalogue_{catalogue} {
    loaded.graph.storage = storage_;
  }

  void load_root(std::string text, const std::filesystem::path& path) {
    load_core();
    const Module* root = load_module(add_module(path, std::move(text)), file_identity(path));
    if (!workspace_.diagnostics.has_fatal()) workspace_.graph.root = root;
  }

  void build_beside(const Graph& running, const GraphBuilder& build) {
    const Module& telo = *running.modules.front();
    fragments_ = telo.fragments;
    workspace_.graph.modules.push_back(&telo);
    for (const Module* module : running.modules) {
      if (module->is_builtin()) loaded_["ebb:" + module->builtin_name] = module;
    }
    build(workspace_, binder_, [this, &telo](std::string_view source) {
      return load_library(resolve_import_source(source, telo, catalogue_));
    });
  }

  void refuse_root(const std::filesystem::path& path, const Error& error) {
    const SourceFile& file = storage_->files.emplace_back(path.string());
    workspace_.diagnostics.fatal("MANIFEST_UNREADABLE", {&file}, error.message());
  }

 private:
  using Partial = std::pair<std::filesystem::path, const Node*>;

  SourceFile& add_file(const Module& module, std::string path, std::string text) {
    return storage_->files.emplace_back(std::move(path), normalise_text(std::move(text)), &module);
  }

  Module& add_module(const std::filesystem::path& path, std::string text) {
    Module& module = storage_->modules.emplace_back();
    module.file = &add_file(module, path.string(), std::move(text));
    module.directory = std::filesystem::absolute(path).lexically_normal().parent_path();
    return module;
  }

  Module& add_builtin(const std::string& name, std::string_view text) {
    Module& module = storage_->modules.emplace_back();
    module.builtin_name = name;
    module.file = &add_file(module, "ebb:" + name, std::string{text});
    return module;
  }

  void load_core() {
    Module& telo = add_builtin("telo", kCoreFiles[0].second);
    const auto& grammar_file = add_file(telo, "telo://manifest", std::string{kCoreFiles[1].second});
    Node& grammar = *read_yaml(workspace_, grammar_file)->front();
    interpret(workspace_, grammar, false);
    fragments_ = grammar.find("$defs");
    load_module(telo, telo.file->path);
  }

  /// Null, after a fatal diagnostic.
  const Module* load_module(Module& module, const std::string& identity) {
    module.fragments = fragments_;
    loaded_[identity] = nullptr;
    const auto documents = read_yaml(workspace_, *module.file);
    if (!documents || !read_module_document(module, *documents)) return nullptr;

    ModuleDocuments sorted;
    if (check_requirements(module, workspace_.diagnostics)) {
      interpret_under(workspace_, edit(*module.document), {"imports", "targets", "logging"});
      if (const Node* metadata = module.document->find("metadata")) module.metadata = metadata->value;
      importing_.emplace_back(identity, &module);
      const bool imported = load_imports(module, *documents);
      importing_.pop_back();
      for (Node* document : *documents) sort_document(*document, sorted);
      if (!load_partials(module, sorted) || !imported) return nullptr;
    } else {
      module.is_unreadable = true;
    }
    link_module(workspace_, binder_, module, sorted);
    return loaded_[identity] = &module;
  }

  bool read_module_document(Module& module, const std::vector<Node*>& documents) {
    const auto first = std::ranges::find_if(documents, is_module_document);
    if (first == documents.end()) {
      const auto position = documents.empty() ? Position{module.file} : documents.front()->position;
      workspace_.diagnostics
          .fatal(importing_.empty() ? "MODULE_DOCUMENT_MISSING" : "INVALID_IMPORT_TARGET", position,
                 "the file has no Telo.Application or Telo.Library document")
          .with_help("start it with 'kind: Telo.Application', or name the file that includes it");
      return false;
    }
    if (const auto second = std::find_if(first + 1, documents.end(), is_module_document);
        second != documents.end()) {
      workspace_.diagnostics
          .fatal("MODULE_DOCUMENT_REPEATED", (*second)->position,
                 "a file has exactly one Telo.Application or Telo.Library document")
          .with_note((*first)->position, "the first is here");
      return false;
    }
    module.document = *first;
    module.is_application = module.document->text_of("kind") == "Telo.Application";
    if (const Node* metadata = module.document->find("metadata")) {
      module.name = metadata->text_of("name");
      module.version = metadata->text_of("version");
    }
    return true;
  }

  void sort_document(Node& document, ModuleDocuments& sorted) {
    const auto kind = document.text_of("kind");
    if (is_module_document(&document) || kind == "Telo.Import") return;
    if (kind == "Telo.Definition" || kind == "Telo.Abstract") {
      interpret_under(workspace_, document,
                      {"resources", "invoke", "run", "provide", "mount", "inputs", "result", "base"});
      sorted.kinds.push_back(&document);
    } else {
      interpret_resource(workspace_, document);
      sorted.resources.push_back(&document);
    }
  }

  bool load_partials(const Module& module, ModuleDocuments& sorted) {
    const Node* patterns = module.document->find("include");
    if (!patterns || !patterns->is_list()) return true;
    std::set<std::string> seen{file_identity(module.file->path)};
    bool complete = true;
    for (const auto& [path, pattern] : select_partials(*patterns)) {
      if (seen.insert(file_identity(path)).second)
        complete = load_partial(*pattern, path, sorted) && complete;
    }
    return complete;
  }

  /// Each file with the pattern that chose it, in the order of the patterns.
  std::vector<Partial> select_partials(const Node& patterns) {
    const auto folder = std::filesystem::path{patterns.position.file->path}.parent_path();
    std::vector<Partial> selected;
    for (const Node* pattern : patterns.children) {
      const std::string text{pattern->text()};
      if (text.starts_with('!')) {
        const auto matches = expand_glob(folder, text.substr(1));
        const std::set<std::filesystem::path> refused{matches.begin(), matches.end()};
        std::erase_if(selected, [&](const Partial& partial) { return refused.contains(partial.first); });
        continue;
      }
      const auto paths =
          is_glob(text) ? expand_glob(folder, text) : std::vector{(folder / text).lexically_normal()};
      if (paths.empty()) {
        workspace_.diagnostics.warning("INCLUDE_MATCHES_NOTHING", pattern->position,
                                       fmt::format("no file matches '{}'", text));
      }
      for (const auto& path : paths) selected.emplace_back(path, pattern);
    }
    return selected;
  }

  bool load_partial(const Node& pattern, const std::filesystem::path& path, ModuleDocuments& sorted) {
    std::optional<std::vector<Node*>> documents;
    try {
      documents = read_yaml(workspace_, add_file(pattern.module(), path.string(), read_file(path)));
    } catch (const Error& error) {
      workspace_.diagnostics.fatal("MANIFEST_UNREADABLE", pattern.position, error.message());
    }
    if (!documents) return false;
    for (Node* document : *documents) {
      const auto kind = document->text_of("kind");
      if (is_module_document(document) || kind == "Telo.Import" || kind == "Telo.Definition") {
        workspace_.diagnostics
            .fatal("INCLUDE_SYSTEM_KIND", document->find("kind")->position,
                   fmt::format("kind '{}' is not allowed in partial files", kind))
            .with_note(pattern.position, "the file is included here")
            .with_help("move the document to the module's own file, or import this file as a library");
        return false;
      }
      sort_document(*document, sorted);
    }
    return true;
  }

  bool load_imports(Module& module, const std::vector<Node*>& documents) {
    bool complete = true;
    if (const Node* imports = module.document->find("imports"); imports && imports->is_map()) {
      for (const Node* entry : imports->children) {
        complete = add_import(module, *entry, entry->key, entry->key_position) && complete;
      }
    }
    for (Node* document : documents) {
      if (document->text_of("kind") != "Telo.Import") continue;
      interpret_under(workspace_, *document, {"variables", "secrets", "logging"});
      const Node* alias = document->at("metadata/name");
      const Node& named = alias ? *alias : *document;
      complete = add_import(module, *document, named.text(), named.position) && complete;
    }
    return complete;
  }

  /// `entry` is a source, or a Map that has one.
  bool add_import(Module& module, const Node& entry, std::string_view alias, Position position) {
    if (const Import* earlier = module.find_import(alias)) {
      workspace_.diagnostics
          .error("DUPLICATE_IMPORT_ALIAS", position, fmt::format("Duplicate import alias '{}'", alias))
          .with_note(earlier->position, "it is first declared here");
      return true;
    }
    const Node& source_node = entry.find("source") ? *entry.find("source") : entry;
    try {
      const auto source = resolve_import_source(source_node.text(), module, catalogue_);
      const Module* target = load_library(source);
      if (!target) return false;
      check_importable(module, *target, source);
      module.imports.push_back(&storage_->imports.emplace_back(Import{
          .alias = std::string{alias},
          .importer = &module,
          .target = target,
          .index = module.imports.size(),
          .position = position,
          .version = source.version,
          .variables = entry.find("variables"),
          .secrets = entry.find("secrets"),
          .logging = entry.find("logging"),
          .declaration = &entry,
      }));
      return true;
    } catch (const Error& error) {
      const auto code = error.code() == "ERR_FILE_UNREADABLE" ? "IMPORT_UNRESOLVED" : error.code();
      workspace_.diagnostics.fatal(code, source_node.position,
                                   fmt::format("import '{}': {}", alias, error.message()));
      return false;
    }
  }

  /// Throws an Error with the diagnostic's code.
  const Module* load_library(const ImportSource& source) {
    const bool is_builtin = !source.builtin_name.empty();
    const auto identity = is_builtin ? "ebb:" + source.builtin_name : file_identity(source.path);
    const auto first = std::ranges::find(importing_, identity, &Importer::first);
    if (first != importing_.end()) {
      if (first->second->is_application) return first->second;
      std::string path;
      for (auto importer = first; importer != importing_.end(); ++importer)
        path += importer->second->name + " -> ";
      throw Error{"IMPORT_CYCLE", "libraries import one another in a circle: " + path + first->second->name};
    }
    if (const auto known = loaded_.find(identity); known != loaded_.end()) return known->second;
    if (importing_.size() >= kMaxChainLength) {
      throw Error{"MANIFEST_TOO_LARGE",
                  fmt::format("a chain of imports is past the limit of {}", kMaxChainLength)};
    }
    return load_module(is_builtin ? add_builtin(source.builtin_name, catalogue_.at(source.builtin_name))
                                  : add_module(source.path, read_file(source.path)),
                       identity);
  }

  /// Throws an Error with the diagnostic's code.
  void check_importable(const Module& importer, const Module& target, const ImportSource& source) {
    if (target.is_application) {
      throw Error{"INVALID_IMPORT_TARGET",
                  fmt::format("'{}' is a Telo.Application, and only a Telo.Library can be imported",
                              target.file->path)};
    }
    if (target.name.empty()) {
      throw Error{"INVALID_IMPORT_TARGET",
                  fmt::format("the library '{}' has no metadata.name", target.file->path)};
    }
    if (!source.version.empty() && parse_version(source.version) > parse_version(target.version)) {
      throw Error{
          "IMPORT_UNRESOLVED",
          fmt::format("version {} of '{}' is newer than {}, which Ebb implements; ask for that one or "
                      "an older one",
                      source.version, source.builtin_name, target.version)};
    }
    import_counts_[&importer] += 1 + import_counts_[&target];
    if (import_counts_[&importer] > kMaxImports) {
      throw Error{"MANIFEST_TOO_LARGE",
                  fmt::format("the count of imports is past the limit of {}", kMaxImports)};
    }
  }

  using Importer = std::pair<std::string, const Module*>;

  std::shared_ptr<Storage> storage_ = std::make_shared<Storage>();
  Workspace workspace_;
  Binder binder_;
  const Catalogue& catalogue_;
  const Node* fragments_ = nullptr;
  /// By identity. Null for one that failed.
  std::map<std::string, const Module*> loaded_;
  /// The modules whose imports are being loaded, the root first.
  std::vector<Importer> importing_;
  std::map<const Module*, std::size_t> import_counts_;
};

}  // namespace

Loaded load_text(std::string text, const std::filesystem::path& path, const Catalogue& catalogue) {
  Loaded loaded;
  Loader{loaded, catalogue}.load_root(std::move(text), path);
  return loaded;
}

Loaded load_beside(const Graph& running, const Catalogue& catalogue, const GraphBuilder& build) {
  Loaded loaded;
  Loader{loaded, catalogue}.build_beside(running, build);
  return loaded;
}

Loaded load(const std::filesystem::path& path, const Catalogue& catalogue) {
  const auto file = manifest_file(path);
  std::string text;
  try {
    text = read_file(file);
  } catch (const Error& error) {
    Loaded loaded;
    Loader{loaded, catalogue}.refuse_root(file, error);
    return loaded;
  }
  return load_text(std::move(text), file, catalogue);
}

}  // namespace ebb::manifest
