// Validates nodes against a JSON Schema, and finds the node that each fault is about.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/diagnostic.hpp"
#include "manifest/node.hpp"
#include "schema/schema.hpp"

namespace ebb::check {

struct SchemaFault {
  /// The value that the issue's path leads to.
  const manifest::Node* node = nullptr;
  manifest::Position position;
  schema::Issue issue;
  /// For a member that is not allowed: the names that are.
  std::vector<std::string> allowed_names;

  /// "/routes/0 is missing required property 'returns'".
  std::string text() const;
  /// Adds the way out, where the fault suggests one.
  void add_help(manifest::Diagnostic& diagnostic) const;
};

/// Nothing for a malformed schema, which the schemas pass reports.
std::optional<schema::Schema> try_compile(const Value& document);

/// An expression or a reference passes wherever some value could. Absent members that have a default do too.
std::vector<SchemaFault> find_faults(const schema::Schema& schema, const manifest::Node& node);

/// Reports each fault as an error, with `subject` before it.
void report_faults(manifest::Diagnostics& diagnostics, std::string_view code, std::string_view subject,
                   const schema::Schema& schema, const manifest::Node& node);

/// For a member of an open map that nothing reads: an error if it looks like a misspelling of one of
/// `known`, and otherwise a warning, because Telo lets it pass.
void report_stray_member(manifest::Diagnostics& diagnostics, std::string_view subject,
                         const manifest::Node& member, const std::vector<std::string>& known);

/// Follows the local `$ref`s of `schema`, which is a part of `document`.
const Value& follow_refs(const Value& document, const Value& schema);

}  // namespace ebb::check
