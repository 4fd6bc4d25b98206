#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"
#include "manifest/projection.hpp"
#include "value/text.hpp"

namespace ebb::check {
namespace {

void check_schema_map(const manifest::Node& key_schema, manifest::Diagnostics& diagnostics) {
  const auto* meanings = key_schema.find("x-telo-schema-map");
  const auto* choices = key_schema.find("enum");
  if (!choices) return;
  for (const auto* choice : choices->children) {
    if (meanings->find(to_text(choice->value))) continue;
    diagnostics
        .error("SCHEMA_MAP_INCOMPLETE", choice->position,
               fmt::format("'x-telo-schema-map' gives no schema for '{}'", to_text(choice->value)))
        .with_note(meanings->key_position, "add one here");
  }
}

void check_projection(const manifest::Kind& kind, manifest::Diagnostics& diagnostics) {
  const auto invalid = [&](const manifest::Node& node, std::string_view fault) {
    diagnostics.error("SCHEMA_PROJECTION_INVALID", node.key_position,
                      fmt::format("{}: 'x-telo-schema-projection' {}", describe(kind), fault));
  };
  if (const auto* misplaced = kind.document->at("schema/x-telo-schema-projection")) {
    invalid(*misplaced, "belongs beside 'schema', not inside it");
  }
  const auto* projection = kind.document->find("x-telo-schema-projection");
  if (!projection) return;
  if (!projection->text_of("entries").starts_with('/') || projection->text_of("key").empty()) {
    invalid(*projection, "needs 'entries', a JSON Pointer to a collection, and 'key', a field of each entry");
    return;
  }
  const auto* key_schema = manifest::projection_key_schema(kind);
  if (key_schema && key_schema->find("x-telo-schema-map")) {
    check_schema_map(*key_schema, diagnostics);
  } else {
    invalid(*projection, fmt::format("keys on '{}', but the entries at '{}' have no such field with an "
                                     "'x-telo-schema-map'",
                                     projection->text_of("key"), projection->text_of("entries")));
  }
}

}  // namespace

void check_projections(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  for (const auto* kind : checked_kinds(graph)) check_projection(*kind, diagnostics);
}

}  // namespace ebb::check
