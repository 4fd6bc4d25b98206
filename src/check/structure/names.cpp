// Only the root module's names are judged: those of a library are its author's to mend.
#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"

namespace ebb::check {
namespace {

enum class Denotes : std::uint8_t { Type, Value };

/// `my-server` as `myServer` or `MyServer`.
std::string conventional_name(std::string_view name, Denotes denotes) {
  std::string result;
  bool starts_word = false;
  for (const unsigned char c : name) {
    if (std::isalnum(c)) result += static_cast<char>(starts_word ? std::toupper(c) : c);
    starts_word = !std::isalnum(c);
  }
  if (result.empty() || !std::isalpha(static_cast<unsigned char>(result[0]))) result.insert(0, "n");
  result[0] = static_cast<char>(denotes == Denotes::Type ? std::toupper(result[0]) : std::tolower(result[0]));
  return result;
}

void check_name(std::string_view what, std::string_view name, manifest::Position position, Denotes denotes,
                manifest::Diagnostics& diagnostics) {
  if (name.empty()) return;
  const auto first = static_cast<unsigned char>(name[0]);
  const auto is_word_character = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  const auto message = [&](std::string_view fault) { return fmt::format("{} '{}' {}", what, name, fault); };
  const auto rename = [&]() -> std::string {
    if (std::ranges::any_of(name, [](unsigned char c) { return c > 0x7f; }))
      return "use ASCII letters, digits and '_'";
    return fmt::format("rename it, as in '{}'", conventional_name(name, denotes));
  };
  if (std::isdigit(first) || !std::ranges::all_of(name, is_word_character)) {
    const bool subtracts = denotes == Denotes::Value && name.find('-') != std::string_view::npos;
    diagnostics
        .error("INVALID_NAME", position,
               message("must match /^[A-Za-z_][A-Za-z0-9_]*$/") +
                   (subtracts ? ": CEL reads '-' as subtraction" : ""))
        .with_help(rename());
  } else if (cel::is_reserved_word(name)) {
    diagnostics.error("INVALID_NAME", position, message("is a CEL keyword")).with_help("rename it");
  } else if (denotes == Denotes::Type && !std::isupper(first)) {
    diagnostics.error("INVALID_TYPE_NAME", position, message("must start with an uppercase letter"))
        .with_help(rename());
  } else if (denotes == Denotes::Value && !std::islower(first)) {
    diagnostics.warning("NAME_CASE_CONVENTION", position, message("should start with a lowercase letter"))
        .with_help(rename());
  }
}

void check_body_names(const Body& body, manifest::Diagnostics& diagnostics) {
  if (const auto* resource = body.resource) {
    if (is_nested(resource) || resource->origin) return;
    const auto denotes =
        resource->kind->capability == manifest::Capability::Type ? Denotes::Type : Denotes::Value;
    check_name("resource name", resource->name, resource->position, denotes, diagnostics);
  }
  body.root->for_each([&](const manifest::Node& node) {
    const auto* name = node.parent && node.parent->field->is_step_list ? node.find("name") : nullptr;
    if (name && name->is_string())
      check_name("step name", name->text(), name->position, Denotes::Value, diagnostics);
  });
}

}  // namespace

void check_names(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  const auto& root = *graph.root;
  if (root.is_unreadable) return;
  if (const auto* name = root.document->at("metadata/name")) {
    check_name("module name", root.name, name->position, Denotes::Type, diagnostics);
    if (const auto* namesake = root.is_application ? root.scope->find(root.name) : nullptr) {
      diagnostics
          .error("DUPLICATE_RESOURCE_NAME", namesake->position,
                 fmt::format("the resource name '{0}' collides with Telo.Application/{0}", root.name))
          .with_note(name->position, "the application is named here")
          .with_help("rename one of the two");
    }
  }
  for (const auto* import : root.imports) {
    check_name("import alias", import->alias, import->position, Denotes::Type, diagnostics);
  }
  for (const auto* kind : root.kinds)
    check_name("kind name", kind->name, kind->position, Denotes::Type, diagnostics);
  for (const auto& [what, block] :
       {std::pair{"variable name", root.variables}, std::pair{"secret name", root.secrets},
        std::pair{"port name", root.ports}}) {
    if (!block) continue;
    for (const auto* entry : block->children)
      check_name(what, entry->key, entry->key_position, Denotes::Value, diagnostics);
  }
  for (const auto& body : checked_bodies(graph)) {
    if (&body.root->module() == &root) check_body_names(body, diagnostics);
  }
}

}  // namespace ebb::check
