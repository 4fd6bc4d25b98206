#include "check/structure/bodies.hpp"

namespace ebb::check {

std::vector<const manifest::Module*> checked_modules(const manifest::Graph& graph) {
  auto modules = graph.modules;
  std::erase_if(modules, [](const auto* module) { return module->is_builtin() || module->is_unreadable; });
  return modules;
}

std::vector<const manifest::Kind*> checked_kinds(const manifest::Graph& graph) {
  std::vector<const manifest::Kind*> kinds;
  for (const auto* module : checked_modules(graph))
    kinds.insert(kinds.end(), module->kinds.begin(), module->kinds.end());
  return kinds;
}

std::vector<Body> checked_bodies(const manifest::Graph& graph) {
  std::vector<Body> bodies;
  const auto add = [&](std::initializer_list<const manifest::Node*> roots, const std::string& subject) {
    for (const auto* root : roots) {
      if (root) bodies.push_back({root, nullptr, subject});
    }
  };
  for (const auto* module : checked_modules(graph)) {
    add({module->targets, module->logging}, describe(*module));
    for (const auto* import : module->imports) {
      add({import->variables, import->secrets, import->logging}, describe(*module));
    }
    for (const auto* kind : module->kinds) add({kind->base, kind->inputs, kind->result}, describe(*kind));
  }
  for (const auto* resource : graph.resources) {
    if (!resource->module->is_builtin()) bodies.push_back({resource->config, resource, resource->describe()});
  }
  return bodies;
}

std::string describe(const manifest::Module& module) {
  return (module.is_application ? "Telo.Application '" : "Telo.Library '") + module.name + "'";
}

std::string describe(const manifest::Kind& kind) {
  return (kind.is_abstract ? "Telo.Abstract '" : "Telo.Definition '") + kind.name + "'";
}

bool is_inside_steps(const manifest::Node& node) {
  for (const auto* above = node.parent; above; above = above->parent) {
    if (above->field->is_step_list) return true;
  }
  return false;
}

bool is_nested(const manifest::Resource* resource) {
  for (; resource; resource = resource->holder) {
    if (resource->scope->type != manifest::Scope::Type::Module) return true;
    if (resource->origin && is_inside_steps(*resource->origin)) return true;
  }
  return false;
}

manifest::Diagnostic& report_call_fault(manifest::Diagnostics& diagnostics, bool nested, std::string code,
                                        manifest::Position position, std::string message) {
  auto& diagnostic = diagnostics.error(std::move(code), position, std::move(message));
  if (nested) diagnostic.severity = manifest::Severity::Warning;
  return diagnostic;
}

manifest::Position heading_of(const manifest::Node& node) {
  const bool is_collection = node.is_map() || node.is_list();
  const bool has_key = node.parent && node.parent->is_map();
  return has_key && (is_collection || node.position.length == 0) ? node.key_position : node.position;
}

}  // namespace ebb::check
