// Named values that a resource's expressions share: `x-telo-bindings-from`.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cel/references.hpp"
#include "check/expressions/site.hpp"

namespace ebb::check {
namespace {

struct BindingContexts {
  /// The fields that are said to hold the bindings. There should be one.
  std::set<std::string_view> fields;
  std::set<std::string_view> names_in_scope{"variables", "secrets", "resources", "ports", "module"};
};

BindingContexts find_binding_contexts(const manifest::Resource& resource) {
  BindingContexts found;
  resource.config->for_each([&](const manifest::Node& node) {
    const manifest::Node* context = node.field->keyword("x-telo-context");
    if (!context || context->text_of("x-telo-bindings-from").empty()) return;
    found.fields.insert(context->text_of("x-telo-bindings-from"));
    if (const manifest::Node* properties = context->find("properties")) {
      for (const manifest::Node* property : properties->children) found.names_in_scope.insert(property->key);
    }
  });
  if (found.fields.empty()) return found;
  resource.config->for_each([&](const manifest::Node& node) {
    if (node.field->is_step_list) found.names_in_scope.insert({"steps", "error"});
  });
  return found;
}

/// For each binding, the places of the others that it reads.
std::vector<std::vector<std::size_t>> binding_dependencies(const manifest::Node& bindings,
                                                           const BindingContexts& contexts) {
  std::map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < bindings.children.size(); ++i) {
    if (!contexts.names_in_scope.contains(bindings.children[i]->key))
      places.emplace(bindings.children[i]->key, i);
  }
  std::vector<std::vector<std::size_t>> dependencies;
  for (const manifest::Node* binding : bindings.children) {
    auto& read = dependencies.emplace_back();
    binding->for_each([&](const manifest::Node& node) {
      for (const manifest::Expression& expression : node.expressions) {
        for (const std::string& name : cel::free_variables(expression.ast)) {
          if (const auto place = places.find(name); place != places.end()) read.push_back(place->second);
        }
      }
    });
  }
  return dependencies;
}

/// One cycle, with its first member repeated at its end. Empty if there is none.
std::vector<std::size_t> find_binding_cycle(std::vector<std::vector<std::size_t>> unvisited) {
  enum class State : std::uint8_t { New, OnPath, Done };
  std::vector<State> states(unvisited.size(), State::New);
  for (std::size_t start = 0; start < unvisited.size(); ++start) {
    for (std::vector path{start}; !path.empty();) {
      auto& edges = unvisited[path.back()];
      states[path.back()] = edges.empty() ? State::Done : State::OnPath;
      if (edges.empty()) {
        path.pop_back();
        continue;
      }
      const std::size_t next = edges.back();
      edges.pop_back();
      path.push_back(next);
      if (states[next] == State::OnPath) return {std::ranges::find(path, next), path.end()};
    }
  }
  return {};
}

void check_binding_name(const manifest::Resource& resource, const manifest::Node& binding,
                        const BindingContexts& contexts, manifest::Diagnostics& diagnostics) {
  const bool shadows = contexts.names_in_scope.contains(binding.key);
  if (!shadows && !cel::is_reserved_word(binding.key)) return;
  const std::string fault = shadows ? fmt::format("shadows a variable already in scope ({})",
                                                  fmt::join(contexts.names_in_scope, ", "))
                                    : "is a CEL keyword";
  diagnostics
      .error("BINDING_NAME_RESERVED", binding.key_position,
             fmt::format("{}: binding '{}' {}, so it could never be read", resource.describe(), binding.key,
                         fault))
      .with_help("rename the binding");
}

}  // namespace

void check_bindings(const manifest::Resource& resource, manifest::Diagnostics& diagnostics) {
  const BindingContexts contexts = find_binding_contexts(resource);
  if (contexts.fields.size() > 1) {
    diagnostics
        .error("BINDING_FIELD_AMBIGUOUS", resource.position,
               fmt::format("{}: its kind points 'x-telo-bindings-from' at more than one field ({})",
                           resource.describe(), fmt::join(contexts.fields, ", ")))
        .with_help("name the same field in every context of the kind");
  }
  for (const std::string_view field : contexts.fields) {
    const manifest::Node* bindings = resource.config->find(field);
    if (!bindings || !bindings->is_map()) continue;
    for (const manifest::Node* binding : bindings->children)
      check_binding_name(resource, *binding, contexts, diagnostics);
    const auto cycle = find_binding_cycle(binding_dependencies(*bindings, contexts));
    if (cycle.empty()) continue;
    std::vector<std::string_view> names;
    names.reserve(cycle.size());
    for (const std::size_t place : cycle) names.push_back(bindings->children[place]->key);
    diagnostics
        .error("BINDING_CYCLE", bindings->children[cycle.front()]->key_position,
               fmt::format("{}: '{}' has a cycle: {}", resource.describe(), field, fmt::join(names, " → ")))
        .with_help("a binding is computed from those that it reads, so it cannot read itself");
  }
}

}  // namespace ebb::check
