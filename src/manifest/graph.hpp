// An application or library with all that it imports. It never changes, so any thread may read it.
//
// A library that is imported twice is one Module; the kernel makes an instance of it for each Import.
// A graph with errors is still safe to walk: what did not resolve is left out, or null where a comment
// allows it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ebb/value.hpp"
#include "manifest/node.hpp"

namespace ebb::manifest {

enum class Capability : std::uint8_t { None, Service, Runnable, Invocable, Provider, Mount, Sink, Type };

/// "Telo.Service"; empty for None.
std::string_view to_string(Capability capability);

/// An invariant of a Telo.JsonSchema: `condition` must hold, with `this` bound to the value.
struct TypeRule {
  cel::Ast condition;
  std::string code;
  std::string message;
};

/// An `inputType` or `outputType` in any of its spellings, or a Telo.JsonSchema, with `extends` folded in.
struct Contract {
  /// Self-contained JSON Schema.
  Value schema;
  std::vector<TypeRule> rules;
  const Node* declaration = nullptr;
};

/// Resources that are created together and find each other by name.
struct Scope {
  enum class Type : std::uint8_t {
    Module,
    /// The `with:` of `owner`: new instances for each of its runs.
    With,
    /// The `resources:` of `kind`: new instances for each resource of that kind. They see `self`.
    Template
  };

  Type type = Type::Module;
  /// Where a name is looked up next. Null for a Module.
  const Scope* parent = nullptr;
  const Resource* owner = nullptr;
  const Kind* kind = nullptr;
  /// The named ones in the order written, then those written inline. `resources[i]->index` is i.
  std::vector<const Resource*> resources;
  /// A name whose resource could not be loaded maps to null.
  std::unordered_map<std::string_view, const Resource*> named;

  /// Looks here, then in the parents. Null if there is none.
  const Resource* find(std::string_view name) const;
};

struct Resource {
  /// One written inline is named after its place: `checkout_steps_charge_invoke`. In a template, a name
  /// that is computed from `self.name` has `{self}` where that goes.
  std::string name;
  /// Never null.
  const Kind* kind = nullptr;
  const Module* module = nullptr;
  /// One written inline belongs to the scope in force where it is written.
  const Scope* scope = nullptr;
  std::size_t index = 0;
  /// Of its name, or of its kind if it has none.
  Position position;

  /// A Map of its fields, with defaults filled in, and without `kind`, `metadata` and its scope field.
  const Node* config = nullptr;
  /// The `kind:` as written.
  const Node* kind_node = nullptr;
  /// May be null.
  const Node* metadata = nullptr;
  /// For one written inline: the Reference that took its place, and the resource that holds that
  /// (null in a module's or a kind's own document).
  const Node* origin = nullptr;
  const Resource* holder = nullptr;
  /// Its `with:`. Null if it has none.
  const Scope* inner_scope = nullptr;

  /// Its own, or else its kind's. Null if neither declares one.
  const Contract* input_type = nullptr;
  const Contract* output_type = nullptr;
  /// If it is a Telo.JsonSchema: the type that it declares.
  const Contract* declared_type = nullptr;
  /// In an excerpt: it stands for a resource of the running application, and `config` is that one's, or
  /// empty.
  bool is_only_named = false;

  /// For messages: `Sql.Query 'findUser'`, with the kind as written.
  std::string describe() const;
};

struct Kind {
  /// What a template hands its calls to.
  struct Delegate {
    enum class Verb : std::uint8_t { Invoke, Run, Provide, Mount };
    Verb verb = Verb::Invoke;
    /// In the template's scope. Null only in a graph with errors.
    const Resource* target = nullptr;
    const Node* node = nullptr;
  };

  /// "Query".
  std::string name;
  /// "SQL.Query": the module's own name, whatever its alias.
  std::string canonical_name;
  const Module* module = nullptr;
  /// Its whole document, for `throws`, `topology` and the like.
  const Node* document = nullptr;
  /// Of its name.
  Position position;

  bool is_abstract = false;
  /// Its own or inherited.
  Capability capability = Capability::None;
  /// What it `extends`. May be null.
  const Kind* parent = nullptr;
  /// The abstract kind that its `capability` names, here or in an ancestor. May be null.
  const Kind* role = nullptr;
  /// As written: package URLs.
  std::vector<std::string> controllers;

  /// What governs a resource's config: its own schema, and its ancestors' unless it has a `base`.
  const Field* field = &Node::no_field();
  /// Its own or the nearest ancestor's. Null if there is none.
  const Contract* input_type = nullptr;
  const Contract* output_type = nullptr;

  /// A template's `resources:`. Null if it is no template.
  const Scope* body = nullptr;
  std::vector<Delegate> delegates;
  /// Its own mappings; each may be null. `base` is marked as a config of `parent`, with `self` in scope.
  const Node* base = nullptr;
  const Node* inputs = nullptr;
  const Node* result = nullptr;
  /// A Template scope for the resources written inline in `base`. Null if it has no `base`.
  const Scope* base_scope = nullptr;

  /// True for itself, its ancestors, its role and theirs: a Run.Sequence is a Telo.Executable.
  bool is_a(const Kind& other) const;
  /// The member `key` of its document or of the nearest ancestor's that has one, as in "throws".
  const Node* inherited(std::string_view key) const;
  /// The self-contained JSON Schema of a resource's config, merged along `extends`. Made on each call.
  Value config_schema() const;
  /// The same for `status`. Null if it declares none.
  Value status_schema() const;
};

struct Import {
  std::string alias;
  const Module* importer = nullptr;
  /// Never null: an import that failed is left out.
  const Module* target = nullptr;
  /// Its place in `importer->imports`.
  std::size_t index = 0;
  /// Of the alias.
  Position position;
  /// The version that its source asks for; empty for a path.
  std::string version;
  /// Maps, evaluated at creation with the importer's `variables` and `secrets`. Each may be null.
  const Node* variables = nullptr;
  const Node* secrets = nullptr;
  const Node* logging = nullptr;
  /// Its entry in `imports`, or its Telo.Import document.
  const Node* declaration = nullptr;
};

/// A resource that importers can reach. For a re-export, `route` leads on from the exporting module.
struct Export {
  const Resource* resource = nullptr;
  std::vector<const Import*> route;
};

struct Module {
  /// `metadata.name`.
  std::string name;
  std::string version;
  bool is_application = false;
  /// It requires another Telo, which is an error. It is left empty, and nothing else is said of it.
  bool is_unreadable = false;
  /// Its name in the Catalogue, as in "http-server"; "telo" for the Telo.* kinds; empty for a user's files.
  std::string builtin_name;
  /// The file with the module's document.
  const SourceFile* file = nullptr;
  /// Absolute. What paths in its resources are relative to. Empty for a built-in.
  std::filesystem::path directory;

  const Node* document = nullptr;
  /// What CEL sees as `module`.
  Value metadata;
  /// Members of the document; each may be null. An item of `targets` is a Reference, a Map with `ref`,
  /// or an invoke step.
  const Node* variables = nullptr;
  const Node* secrets = nullptr;
  const Node* ports = nullptr;
  const Node* logging = nullptr;
  const Node* targets = nullptr;

  std::vector<const Import*> imports;
  std::vector<const Kind*> kinds;
  /// Its top-level resources, from all its files.
  const Scope* scope = nullptr;
  /// The `$defs` of `telo://manifest`, which all modules share.
  const Node* fragments = nullptr;

  /// By the name that importers write. All its own kinds, if it lists none.
  std::map<std::string, const Kind*, std::less<>> exported_kinds;
  std::map<std::string, Export, std::less<>> exported_resources;
  /// Every spelling that names a kind here: `Alias.Kind`, `Self.Kind`, `ModuleName.Kind`, `Telo.Kind`.
  std::map<std::string, const Kind*, std::less<>> visible_kinds;

  bool is_builtin() const { return !builtin_name.empty(); }
  /// Each is null if there is none.
  const Kind* find_kind(std::string_view qualified_name) const;
  const Import* find_import(std::string_view alias) const;
};

struct Graph {
  /// The file that was asked for. Null only after a fatal diagnostic.
  const Module* root = nullptr;
  /// Each after those that it imports. The first holds the Telo.* kinds.
  std::vector<const Module*> modules;
  /// Every resource of every scope of every module.
  std::vector<const Resource*> resources;
  /// Owns all that the pointers lead to.
  std::shared_ptr<const void> storage;
};

}  // namespace ebb::manifest
