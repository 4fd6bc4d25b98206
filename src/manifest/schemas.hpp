// Following the links in the JSON Schemas of a manifest, and merging schemas along `extends`.
#pragma once

#include <string_view>
#include <vector>

#include "manifest/graph.hpp"

namespace ebb::manifest {

/// What the value of a JSON Schema keyword is. `Schemas` is one schema or a list of them.
enum class KeywordShape : std::uint8_t { Data, Schemas, MapOfSchemas };
KeywordShape shape_of_keyword(std::string_view keyword);

/// The schemas that are written directly inside `schema`, as the values of its keywords or within them.
std::vector<const Node*> subschemas(const Node& schema);
/// The reverse. Null if `schema` is the whole of a manifest's field.
const Node* enclosing_schema(const Node& schema);

/// The type that a `$ref` of the form `telo://Alias/Type` names. May be null.
const Resource* resolve_type_ref(const Node& ref);

/// The schema that a `$ref`'s text names: `#/...`, `telo://manifest#/$defs/Name` or `telo://Alias/Type`.
/// Null if there is none, and for any other address.
const Node* resolve_schema_ref(const Node& ref);

/// The schema that `x-telo-schema-from: Alias.Kind/pointer` names. Null if there is none, and for the form
/// that starts at a sibling field.
const Node* resolve_schema_from(const Node& annotation);

/// The Telo.Type resource that `Name`, `Self.Name` or `Alias.Name` names where `place` is written. May be
/// null.
const Resource* find_type(const Node& place, std::string_view name);

/// The kind that an `x-telo-ref` names, also in the old form `namespace/module#Kind`. May be null.
const Kind* find_slot_kind(const Node& name);

/// The nodes that name kinds in the value of an `x-telo-ref`.
std::vector<const Node*> slot_kind_names(const Node& annotation);

/// The `schema` of `kind` and of each ancestor that governs its config, its own first.
std::vector<const Node*> schemas_of(const Kind& kind);

/// `body` is a Map with a type's `schema`, `extends` and `rules`. The result has the bodies of all that it
/// extends, each once, and then itself.
std::vector<const Node*> type_lineage(const Node& body);

/// The nodes that name the types that `body` extends.
std::vector<const Node*> type_parent_names(const Node& body);

/// One self-contained schema from several, of which a later one overrides an earlier: properties one by one,
/// and other keywords whole. `required` and the compositions add up.
Map merge_schemas(const std::vector<const Node*>& schemas);

/// The `schema` of each of type_lineage(body), merged.
Value type_schema(const Node& body);

}  // namespace ebb::manifest
