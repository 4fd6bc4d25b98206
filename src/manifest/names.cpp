#include "manifest/names.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cel/interpolation.hpp"
#include "cel/program.hpp"
#include "cel/references.hpp"
#include "value/text.hpp"

namespace ebb::manifest {
namespace {

template <class NameMap>
std::vector<std::string> names_in(const NameMap& map, const std::string& prefix = {}) {
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& [name, entry] : map) names.push_back(prefix + std::string{name});
  return names;
}

std::string listed_or_none(const std::vector<std::string>& names) {
  return names.empty() ? "(none)" : fmt::format("{}", fmt::join(names, ", "));
}

void report_undefined_kind(Workspace& workspace, const Node& name) {
  const auto text = name.text();
  const Module& module = name.module();
  auto& diagnostic = workspace.diagnostics.error(
      "UNDEFINED_KIND", name.position, fmt::format("No Telo.Definition found for kind '{}'.", text));
  const auto alias = text.substr(0, text.find('.'));
  if (const Import* import = module.find_import(alias)) {
    diagnostic.with_help(fmt::format("the kinds of '{}' are {}", alias,
                                     listed_or_none(names_in(import->target->exported_kinds))));
  } else if (alias == text) {
    diagnostic.with_help("write a kind as Alias.Kind, with an alias from 'imports'");
  } else if (alias != "Self" && alias != "Telo") {
    diagnostic.with_help(fmt::format("add '{}' to this module's 'imports'", alias));
  }
  if (workspace.may_suggest()) diagnostic.with_suggestion(text, visible_kind_names(module));
  if (!diagnostic.fix.empty()) {
    diagnostic.message += fmt::format(" Did you mean '{}'?", diagnostic.fix);
    diagnostic.help.clear();
  }
}

void resolve_imported(Workspace& workspace, Node& node, std::string_view name, std::string_view subject) {
  const auto alias = name.substr(0, name.find('.'));
  const auto local_name = name.substr(alias.size() + 1);
  const Import* import = node.module().find_import(alias);
  if (!import) {
    workspace.diagnostics
        .error("UNRESOLVED_REFERENCE", node.position,
               fmt::format("{}: resource '{}' not found at '{}': nothing is imported as '{}'", subject, name,
                           node.path(), alias))
        .with_help(fmt::format("add '{}' to this module's 'imports'", alias));
    return;
  }
  const Module& library = *import->target;
  if (const auto found = library.exported_resources.find(local_name);
      found != library.exported_resources.end()) {
    node.reference.target = found->second.resource;
    node.reference.route = found->second.route;
    node.reference.route.insert(node.reference.route.begin(), import);
    return;
  }
  if (library.is_unreadable) return;
  const bool names_kind = library.exported_kinds.contains(local_name);
  auto& diagnostic = workspace.diagnostics.error(
      "UNRESOLVED_REFERENCE", node.position,
      fmt::format("{}: '{}' at '{}' is not {} module '{}'", subject, name, node.path(),
                  names_kind || node.key == "invoke" ? "an exported instance of" : "exported by",
                  library.name));
  const auto exported = names_in(library.exported_resources, std::string{alias} + ".");
  if (names_kind) {
    diagnostic.with_help(fmt::format("it is a kind: declare a resource of it, as in {{kind: {}}}", name));
  } else if (const Resource* hidden = library.scope->find(local_name)) {
    diagnostic.with_note(hidden->position, "it is declared here")
        .with_help(fmt::format("add '{}' to that module's exports.resources", local_name));
    return;
  } else {
    diagnostic.with_help("its exports.resources are " + listed_or_none(exported));
  }
  diagnostic.with_suggestion(name, exported);
}

std::string name_part(const Expression& expression) {
  const auto is_own_name = [](const cel::MemberChain& chain) {
    return chain.names == std::vector<std::string>{"self", "name"};
  };
  std::string part = fmt::format("{{{}}}", trim(expression.ast.source()));
  if (!std::ranges::all_of(cel::member_chains(expression.ast), is_own_name)) return part;
  cel::Environment environment;
  environment.define_constant("self", Map{{"name", "{self}"}});
  const auto program = cel::compile(expression.ast, environment);
  return program.constant() ? to_text(*program.constant()) : part;
}

}  // namespace

std::vector<std::string> visible_kind_names(const Module& module) { return names_in(module.visible_kinds); }

const Import* import_that_hides(const Module& module, std::string_view qualified_name) {
  const auto dot = qualified_name.find('.');
  const Import* import = module.find_import(qualified_name.substr(0, dot));
  if (!import || dot == std::string_view::npos) return nullptr;
  return import->target->find_kind("Self" + std::string{qualified_name.substr(dot)}) ? import : nullptr;
}

const Kind* resolve_kind(Workspace& workspace, const Node& name) {
  const auto text = name.text();
  const Module& module = name.module();
  if (const Kind* kind = module.find_kind(text)) return kind;
  if (const Import* import = import_that_hides(module, text)) {
    workspace.diagnostics
        .error("KIND_NOT_EXPORTED", name.position,
               fmt::format("Kind '{}' is not exported by module '{}'. Exported kinds: {}", text,
                           import->target->name, listed_or_none(names_in(import->target->exported_kinds))))
        .with_help(fmt::format("add '{}' to that module's exports.kinds", text.substr(text.find('.') + 1)));
    return nullptr;
  }
  const Import* import = module.find_import(text.substr(0, text.find('.')));
  if (!import || !import->target->is_unreadable) report_undefined_kind(workspace, name);
  return nullptr;
}

void resolve_reference(Workspace& workspace, Node& node, std::string_view name, std::string_view subject) {
  name = trim(name);
  if (name.starts_with("Self.")) {
    name.remove_prefix(5);
  } else if (name.find('.') != std::string_view::npos && !name.starts_with('{')) {
    resolve_imported(workspace, node, name, subject);
    return;
  }
  for (const Scope* scope = node.scope; scope; scope = scope->parent) {
    if (const auto found = scope->named.find(name); found != scope->named.end()) {
      node.reference.target = found->second;
      return;
    }
  }
  auto& diagnostic = workspace.diagnostics.error(
      "UNRESOLVED_REFERENCE", node.position,
      fmt::format("{}: resource '{}' not found, for the reference at '{}'", subject, name, node.path()));
  diagnostic.with_help("declare a resource with this metadata.name, or write Alias.name for an imported one");
  if (!workspace.may_suggest()) return;
  std::vector<std::string> candidates;
  for (const Scope* scope = node.scope; scope; scope = scope->parent) {
    std::ranges::move(names_in(scope->named), std::back_inserter(candidates));
  }
  diagnostic.with_suggestion(name, candidates);
}

std::string template_name(const Node& node) {
  if (!node.is_computed()) return std::string{node.text()};
  if (node.type == Node::Type::Expression) return name_part(node.expressions.front());
  std::string name = node.texts.front();
  for (std::size_t i = 0; i < node.expressions.size(); ++i) {
    name += name_part(node.expressions[i]) + node.texts[i + 1];
  }
  return name;
}

}  // namespace ebb::manifest
