#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"
#include "value/text.hpp"

namespace ebb::check {
namespace {

bool looks_like_kind_name(std::string_view text) {
  return !text.empty() && std::isupper(static_cast<unsigned char>(text[0])) &&
         std::ranges::count(text, '.') == 1 && text.find('/') == std::string_view::npos;
}

void check_deprecation(const manifest::Node& block, bool of_module, manifest::Diagnostics& diagnostics) {
  const auto invalid = [&](const manifest::Node& node, std::string_view fault) {
    diagnostics.warning("INVALID_DEPRECATION", heading_of(node), fmt::format("'{}' {}", node.path(), fault));
  };
  if (trim(block.text_of("reason")).empty())
    invalid(block, "must be an object with a 'reason' that says what to do instead");
  for (const auto* member : block.children) {
    if (member->key != "reason" && member->key != "replacedBy")
      invalid(*member, "is not 'reason' or 'replacedBy'");
  }
  const auto* replacement = block.find("replacedBy");
  if (!replacement) return;
  const auto name = replacement->text();
  if (name.empty() || looks_like_kind_name(name) == of_module) {
    invalid(*replacement, of_module ? "must be the source of a module" : "must be an alias-qualified kind");
  } else if (!of_module && !block.module().find_kind(name)) {
    diagnostics.warning("DEPRECATION_REPLACEMENT_UNRESOLVED", replacement->position,
                        fmt::format("'{}' does not resolve to a known kind", name));
  }
}

/// The vocabulary is open, so only a near miss of a known field is reported.
void check_metadata_block(const manifest::Node& document, bool of_module,
                          manifest::Diagnostics& diagnostics) {
  const auto* metadata = document.find("metadata");
  if (!metadata) return;
  std::vector<std::string> known{"name", "module", "description", "categories", "deprecated"};
  if (of_module)
    known.insert(known.end(), {"version", "repository", "homepage", "documentation", "license", "namespace"});
  for (const auto* field : metadata->children) {
    if (field->key == "name") continue;
    const bool is_list_of_text =
        field->is_list() && std::ranges::all_of(field->children, &manifest::Node::is_string);
    if (std::ranges::find(known, field->key) == known.end()) {
      if (const auto match = manifest::closest_match(field->key, known)) {
        diagnostics.warning(
            "METADATA_UNKNOWN_FIELD", field->key_position,
            fmt::format("'{}' is not a known field: did you mean '{}'?", field->path(), *match));
      }
    } else if (field->key == "deprecated") {
      check_deprecation(*field, of_module, diagnostics);
    } else if (field->key == "categories" ? !is_list_of_text : !field->is_string()) {
      diagnostics.warning("METADATA_INVALID_TYPE", heading_of(*field),
                          fmt::format("'{}' must be {}", field->path(),
                                      field->key == "categories" ? "an array of strings" : "a string"));
    }
  }
}

}  // namespace

void check_metadata(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  if (graph.root->is_unreadable) return;
  check_metadata_block(*graph.root->document, true, diagnostics);
  for (const auto* kind : graph.root->kinds) check_metadata_block(*kind->document, false, diagnostics);
}

}  // namespace ebb::check
