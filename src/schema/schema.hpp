// JSON Schema, draft 7 with `dependentRequired` or 2020-12, compiled once and run on Values.
//
// Beyond the draft: `x-telo-type: Telo.Bytes` takes only bytes; a node of type `Telo.Stream` is live and
// takes anything unread; a node with `x-telo-ref` takes any Object unread; `type: object` takes an Object.
// Other unknown keywords and formats are annotations, as the draft says. Any thread may use a Schema.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/value.hpp"

namespace ebb::schema {

/// A value is invalid, with the keyword "limit", if it needs subschemas nested deeper than this,
inline constexpr int kMaxDepth = 400;
/// or more of them applied in all.
inline constexpr std::size_t kMaxSteps = 20'000'000;
/// validate() stops collecting here.
inline constexpr std::size_t kMaxIssues = 100;

struct Issue {
  /// A JSON pointer to the offending value; empty for the whole.
  std::string path;
  /// "type", "required", "additionalProperties" and so on.
  std::string keyword;
  /// Follows the path in a sentence: "must be integer (got string)", "is missing required property 'id'".
  /// It quotes the schema and property names, never the value, which may be a secret.
  std::string message;
  /// The member of the map at `path` that is missing or not allowed, for the keywords that have one.
  std::string property{};
};

/// "/id must be integer (got string); / is missing required property 'name'".
std::string describe(const std::vector<Issue>& issues);

/// The keys and indices of a JSON pointer, unescaped: "/a~1b/0" gives "a/b" and "0".
std::vector<std::string> split_pointer(std::string_view pointer);

/// True for an Object that stands for a value not known yet, such as an unevaluated expression.
using IsPlaceholder = bool (*)(const Object& object);

enum class Dialect { Draft7, Draft2020 };

/// The one that the document's `$schema` names; without that, 2020-12, as for the tools of MCP.
/// Throws ERR_SCHEMA_INVALID for any other.
Dialect declared_dialect(const Value& document);

struct CompileOptions {
  /// The document that a `$ref` outside this one names, given the URI without its fragment. It is asked
  /// once for each URI, and only during compile().
  std::function<std::optional<Value>(std::string_view uri)> resolve_uri{};
  /// The schema that an Object in a schema's place stands for, such as a `!ref` to a named type.
  std::function<std::optional<Value>(const Value& object)> resolve_object{};
  /// A keyword or subschema that is such a placeholder constrains nothing.
  IsPlaceholder is_placeholder = nullptr;
  /// In 2020-12, `$dynamicRef` is refused.
  Dialect dialect = Dialect::Draft7;
};

struct Preparation {
  /// Adds each absent property that has a `default`. Follows `properties`, `items`, their `additional` and
  /// `pattern` forms, `$ref`, `allOf` and the branch that `if` takes; never `anyOf`, `oneOf` or `not`.
  /// The two conversions below also follow the first branch of `anyOf` or `oneOf` that fits.
  bool fill_defaults = true;
  /// Makes a whole double an Int where `integer` is declared, and an integer a Double where only `number`
  /// is, if that is exact.
  bool normalise_numbers = true;
  /// For HTTP requests: converts a scalar of the wrong type where Telo does ("7" to 7, 1 to true,
  /// null to ""), wraps it where an array is declared, and unwraps a list of one where none is.
  bool coerce_types = false;
  /// Removes the members that `additionalProperties: false` forbids, except inside `anyOf` and `oneOf`.
  bool drop_forbidden = false;
};

class Schema {
 public:
  /// Accepts everything.
  Schema() = default;
  /// Throws ERR_SCHEMA_INVALID, with the JSON pointer of the fault in the message and as `data.path`.
  static Schema compile(const Value& document, const CompileOptions& options = {});

  /// What it was compiled from; `true` for the default.
  const Value& document() const;

  /// The fast path: it stops at the first fault, and allocates only for `uniqueItems` on a long list.
  bool accepts(const Value& value) const;
  /// Every fault; none if the value is valid. A placeholder passes wherever some value could.
  std::vector<Issue> validate(const Value& value, IsPlaceholder is_placeholder = nullptr) const;
  /// The value with defaults and conversions applied, sharing all that did not change. It validates nothing.
  [[nodiscard]] Value prepare(Value value, const Preparation& preparation = {}) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace ebb::schema
