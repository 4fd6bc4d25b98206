// One compiled subschema. Nodes point to each other, also in cycles, and never change after compiling.
#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "schema/formats.hpp"
#include "schema/pattern.hpp"
#include "schema/schema.hpp"

namespace ebb::schema {

using Types = std::uint8_t;
inline constexpr Types kNull = 1, kBoolean = 2, kInteger = 4, kNumber = 8, kString = 16, kArray = 32,
                       kObject = 64, kBytes = 128;
/// Zero for a name that `type` does not know.
Types type_named(std::string_view name);
/// "string or null".
std::string type_names(Types types);
/// Each type that the value has: 2 and 2.0 are both an integer and a number.
Types types_of(const Value& value);

struct Node;
using Nodes = std::vector<const Node*>;

struct SizeRange {
  std::size_t min = 0;
  std::size_t max = std::numeric_limits<std::size_t>::max();
};

/// Each is null if absent.
struct NumberRules {
  Value minimum, maximum, exclusive_minimum, exclusive_maximum, multiple_of;
};

struct StringRules {
  SizeRange length;
  std::optional<Pattern> pattern;
  const Format* format = nullptr;
};

struct ListRules {
  SizeRange size;
  Nodes leading_items;
  const Node* other_items = nullptr;
  const Node* contains = nullptr;
  SizeRange contained{.min = 1};
  const Node* unevaluated = nullptr;
  bool unique = false;

  const Node* item(std::size_t index) const {
    return index < leading_items.size() ? leading_items[index] : other_items;
  }
};

struct MapRules {
  struct Property {
    Value name;
    const Node* schema;
  };
  struct PatternProperty {
    Pattern pattern;
    const Node* schema;
  };
  struct Dependency {
    Value trigger;
    List required;
    const Node* schema = nullptr;
  };

  SizeRange size;
  List required;
  std::vector<Property> properties;
  /// From a name to its place in `properties`.
  Map property_index;
  std::vector<PatternProperty> pattern_properties;
  const Node* additional = nullptr;
  const Node* unevaluated = nullptr;
  const Node* names = nullptr;
  std::vector<Dependency> dependencies;

  /// Calls `visit` with each subschema that governs the member `key`. Returns false if only `additional`
  /// does.
  template <class Visit>
  bool visit_declared(const Value& key, Visit visit) const {
    const Value* index = property_index.find_key(key);
    if (index) visit(*properties[index->as_int()].schema);
    bool declared = index != nullptr;
    for (const auto& [pattern, schema] : pattern_properties) {
      if (!key.is_string() || !pattern.found_in(key.as_string())) continue;
      declared = true;
      visit(*schema);
    }
    return declared;
  }
};

struct Node {
  /// The schema `false`.
  bool never = false;
  /// It stands for a placeholder, so nothing is known of what it accepts.
  bool unknown = false;
  /// A reference slot: any Object passes unread.
  bool takes_objects = false;
  /// If set, the node means what this one does. After compiling, the target has no `ref` of its own.
  const Node* ref = nullptr;
  std::optional<Value> default_value;

  /// Zero: any.
  Types types = 0;
  std::optional<Value> constant;
  std::optional<List> allowed;
  NumberRules number;
  StringRules string;
  ListRules list;
  MapRules map;

  Nodes all_of, any_of, one_of;
  const Node* negated = nullptr;
  const Node* condition = nullptr;
  const Node* then = nullptr;
  const Node* otherwise = nullptr;

  bool has_combinations() const {
    return !all_of.empty() || !any_of.empty() || !one_of.empty() || negated || condition;
  }
  const Node& resolved() const { return ref ? *ref : *this; }
};

/// The first node is the root. Throws ERR_SCHEMA_INVALID.
std::deque<Node> compile_nodes(const Value& document, const CompileOptions& options);

Value prepare_value(const Node& root, Value value, const Preparation& preparation);

/// `key` as one step of a JSON pointer, with its slash.
std::string pointer_step(std::string_view key);

}  // namespace ebb::schema
