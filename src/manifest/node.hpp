// A manifest's YAML, with its expressions parsed, its references resolved and each part marked with what
// its kind's schema says of it. Nothing changes once load() has returned.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cel/ast.hpp"
#include "ebb/value.hpp"
#include "manifest/source.hpp"

namespace ebb::manifest {

struct Import;
struct Kind;
struct Node;
struct Resource;
struct Scope;

/// When control reaches the target of a reference: the `use` of `x-telo-ref`. Several can hold at once.
/// None is set if the slot does not say, or if the field that selects among its cases is an expression.
struct Uses {
  bool schema = false;
  bool dependency = false;
  bool call = false;
  bool detached = false;
  bool trigger_inbound = false;
  bool trigger_consumer = false;

  bool operator==(const Uses&) const = default;
  bool unknown() const { return *this == Uses{}; }
};

/// What a kind's schema says of one place in its resources. Shared by all the nodes at that place.
struct Field {
  /// The schemas that surely apply, the nearest first: the kind's own and its ancestors', with `$ref`,
  /// `allOf` and `x-telo-schema-from` followed.
  std::vector<const Node*> schemas;
  /// Those reached through `anyOf`, `oneOf`, `then` or `else`, here or further up.
  std::vector<const Node*> alternatives;

  /// It has `x-telo-ref`.
  bool is_reference = false;
  /// The target must be one of these.
  std::vector<const Kind*> accepted_kinds;
  /// An array of steps: a kind's body, a branch inside one, or the application's `targets`.
  bool is_step_list = false;

  /// The value of `name` in the first of `schemas`, then `alternatives`, that has it; null if none does.
  /// An alias in it belongs to its own module: `keyword->module().find_kind(text)`.
  const Node* keyword(std::string_view name) const;
  /// The fragment of `telo://manifest` that applies here, as in "Step" or "RetryPolicy".
  bool is_fragment(std::string_view name) const;
};

/// When an expression is evaluated.
enum class Timing : std::uint8_t {
  /// Never: the field takes no expression, and one written there is an error.
  Never,
  /// Once, before the resource is created: under `x-telo-eval: compile`, anywhere in a Provider, and in a
  /// template's resources wherever the kind would otherwise take none.
  Creation,
  /// By the controller, with the names of its `x-telo-context`.
  Call
};

struct Expression {
  cel::Ast ast;
  /// Of the expression's source in the file.
  Position position;

  /// Of the bytes [begin, end) of `ast.source()`, where the file holds them unescaped; otherwise `position`.
  Position position_of(std::size_t begin, std::size_t end) const;
};

struct Reference {
  /// Null only in a graph with errors.
  const Resource* target = nullptr;
  /// The imports to follow from the module of the reference to that of the target. Empty if they are one.
  std::vector<const Import*> route;
  /// With a case map already decided.
  Uses uses;
  /// The map of arguments that the slot's `inputs` pointer names, if it is written.
  const Node* inputs = nullptr;
};

struct Node {
  enum class Type : std::uint8_t {
    /// A scalar, or the content of an `!include-text` or `!include-bytes`.
    Literal,
    List,
    Map,
    /// `!cel`, or a string that is one `${{ }}`: `expressions` has one.
    Expression,
    /// Text with `${{ }}` in it: `texts[0]`, `expressions[0]`, `texts[1]` and so on, ending with a text.
    Interpolation,
    /// `!sql`, laid out as an Interpolation is. It may have no expression.
    Sql,
    /// `!ref`, or a resource written inline.
    Reference
  };

  enum class Tag : std::uint8_t { None, Cel, Sql, Ref, Literal, IncludeText, IncludeBytes };

  Type type = Type::Literal;
  /// The YAML tag that it was written with.
  Tag tag = Tag::None;
  Timing timing = Timing::Never;
  /// Holds only literals, however deep: `value` is all of it.
  bool is_constant = true;
  /// Not written, but filled in from the schema's `default`. Its position is its parent's.
  bool is_default = false;
  /// Its place among its parent's children.
  std::uint32_t index = 0;

  /// If is_constant, the value. For the last four types, the text as written.
  Value value;
  /// Its name in a Map; empty in a List.
  std::string key;
  Position position;
  Position key_position;
  /// Null at the root of a document or of a resource's config.
  const Node* parent = nullptr;
  /// Of a List or a Map, in the order written.
  std::vector<const Node*> children;

  std::vector<Expression> expressions;
  std::vector<std::string> texts;
  Reference reference;

  /// Never null. It is empty where no schema says anything.
  const Field* field = &no_field();
  /// Where names written here are looked up: the resource's own scope, or its `with:` in the fields that
  /// `x-telo-scope` lists.
  const Scope* scope = nullptr;

  bool is_map() const { return type == Type::Map; }
  bool is_list() const { return type == Type::List; }
  bool is_reference() const { return type == Type::Reference; }
  bool is_string() const { return type == Type::Literal && value.is_string(); }
  /// An Expression, an Interpolation or Sql.
  bool is_computed() const { return type >= Type::Expression && type <= Type::Sql; }

  /// The member `name` of a Map. Null if there is none, or if this is no Map. Takes linear time.
  const Node* find(std::string_view name) const;
  /// Follows a JSON Pointer, or a path such as `request/schema`. It does not pass through references.
  const Node* at(std::string_view pointer) const;
  /// A literal string, or the source of a computed node or a reference; otherwise empty.
  std::string_view text() const { return value.is_string() ? value.as_string() : std::string_view{}; }
  /// text() of the member `name`; empty if there is none.
  std::string_view text_of(std::string_view name) const;
  /// From the root, for messages: `steps[2].inputs.id`.
  std::string path() const;
  /// The module whose file holds it.
  const Module& module() const { return *position.file->module; }
  /// For an Expression that only names a field of `self`, the fields: {"a", "b"} for `self.a.b`. In a
  /// template or a `base`, it stands for that part of the resource's config, references included.
  std::optional<std::vector<std::string>> self_path() const;

  /// Calls `visit` with this node and then each below it. It does not pass through references.
  template <class Visit>
  void for_each(const Visit& visit) const {
    visit(*this);
    for (const Node* child : children) child->for_each(visit);
  }

  static const Field& no_field();
};

/// The JSON Schema written at `node`, made self-contained: every `$ref`, `telo://` address and `!ref` to a
/// type points into its own `$defs`. It works on any part of a schema. A fault in it was reported by load().
Value to_schema(const Node& node);

}  // namespace ebb::manifest
