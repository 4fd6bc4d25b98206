#include "kernel/live_module.hpp"

#include <fmt/core.h>

#include "kernel/instance.hpp"
#include "kernel/kernel.hpp"

namespace ebb::kernel {
namespace {

Map map_or_empty(const Value& value) { return value.is_null() ? Map{} : value.as_map(); }

}  // namespace

LiveModule::LiveModule(LiveGraph& graph, const manifest::Module& declared,
                       const manifest::ModuleInputs& inputs, Logger log)
    : graph_{graph},
      declared_{declared},
      globals_{{"variables", inputs.variables},
               {"secrets", inputs.secrets},
               {"ports", inputs.ports},
               {"module", declared.metadata}},
      log_{std::move(log)},
      scope_{*declared.scope, *this, graph.roster()} {
  register_secret(inputs.secrets);
  if (declared.is_application) log_ = kernel().configure_log(evaluate_logging(declared.logging));
}

LiveModule::LiveModule(LiveGraph& graph, const manifest::Module& declared, Casting& casting,
                       LiveModule* running, Logger log)
    : LiveModule{graph, declared, {}, std::move(log)} {
  scope_.place_beside(casting, running ? &running->scope_ : nullptr);
  if (!running) return;
  globals_ = running->globals_;
  prefix_ = running->prefix_;
}

Config LiveModule::config_of(const manifest::Node* node) const {
  return node ? Config{*node, scope_.lexical()} : Config{};
}

// The logger is needed before any resource exists, so it is given each sink's declaration.
Value LiveModule::evaluate_logging(const manifest::Node* logging) const {
  const manifest::Node* sinks = logging ? logging->find("sinks") : nullptr;
  if (!sinks || !sinks->is_list()) return config_of(logging).value();
  List declarations;
  for (const manifest::Node* sink : sinks->children) {
    const manifest::Resource* target = sink->reference.target;
    Map fields = config_of(target ? target->config : sink).value().into_map();
    if (target) fields.set("kind", target->kind->canonical_name);
    declarations.push_back(std::move(fields));
  }
  Map settings = config_of(logging).value().into_map();
  settings.set("sinks", std::move(declarations));
  return settings;
}

void LiveModule::initialise() {
  if (initialised_) return;
  initialised_ = true;
  for (const manifest::Import* import : declared_.imports) imports_.push_back(&instantiate(*import));
  for (LiveModule* imported : imports_) imported->initialise();
  scope_.initialise();
}

LiveModule& LiveModule::instantiate(const manifest::Import& import) {
  if (LiveModule* shared = graph_.find_builtin(import.target->builtin_name); shared && scope_.casting())
    return *shared;
  if (scope_.casting() && !import.target->is_builtin()) return instantiate_from_excerpt(import);
  const manifest::ModuleInputs inputs =
      manifest::bind_import(import, map_or_empty(config_of(import.variables).value()),
                            map_or_empty(config_of(import.secrets).value()));
  LiveModule& imported = graph_.add_module(*import.target, inputs,
                                           log_.for_import(import.alias, evaluate_logging(import.logging)));
  if (!import.target->is_builtin()) imported.prefix_ = prefix_ + import.alias + ".";
  return imported;
}

LiveModule& LiveModule::instantiate_from_excerpt(const manifest::Import& import) {
  LiveModule* running = scope_.running() ? scope_.running()->module().find_import(import.alias) : nullptr;
  LiveModule& imported = graph_.adopt(std::make_unique<LiveModule>(graph_, *import.target, *scope_.casting(),
                                                                   running, running ? running->log_ : log_));
  imported.prefix_ = prefix_ + import.alias + ".";
  return imported;
}

LiveModule& LiveModule::follow(std::span<const manifest::Import* const> route) {
  return route.empty() ? *this : imports_[route.front()->index]->follow(route.subspan(1));
}

LiveModule& LiveModule::definer_of(const manifest::Kind& kind, std::string_view written) {
  if (kind.module->is_builtin()) return graph_.add_module(*kind.module, {}, log_);
  LiveModule* aliased = find_import(written.substr(0, written.find('.')));
  LiveModule* found = aliased ? aliased->find_instance_of(*kind.module) : nullptr;
  return found ? *found : *find_instance_of(*kind.module);
}

LiveModule* LiveModule::find_instance_of(const manifest::Module& module) {
  if (&declared_ == &module) return this;
  for (LiveModule* imported : imports_) {
    if (&imported->declared_ == &module) return imported;
  }
  for (LiveModule* imported : imports_) {
    if (LiveModule* found = imported->find_instance_of(module)) return found;
  }
  return nullptr;
}

LiveModule* LiveModule::find_import(std::string_view alias) const {
  const manifest::Import* import = declared_.find_import(alias);
  return import && import->index < imports_.size() ? imports_[import->index] : nullptr;
}

const LiveModule* LiveModule::find_published_import(std::string_view alias) const {
  if (!scope_.casting()) return find_import(alias);
  return scope_.running() ? scope_.running()->module().find_published_import(alias) : nullptr;
}

Instance* LiveModule::find_export(std::string_view name) const {
  const auto found = declared_.exported_resources.find(name);
  if (found == declared_.exported_resources.end()) return nullptr;
  const auto& [resource, route] = found->second;
  if (route.empty()) return scope_.instance_of(*resource);
  return imports_[route.front()->index]->follow(std::span{route}.subspan(1)).scope_.instance_of(*resource);
}

Ref LiveModule::resource(std::string_view name) const {
  const std::size_t dot = name.find('.');
  const LiveModule* imported = dot == std::string_view::npos ? nullptr : find_import(name.substr(0, dot));
  Instance* found = imported ? imported->find_export(name.substr(dot + 1)) : scope_.find(name);
  if (!found)
    throw Error{"ERR_RESOURCE_NOT_FOUND", fmt::format("{} has no resource '{}'", declared_.name, name)};
  return Ref{*found};
}

Map LiveModule::published() const {
  Map view{{"variables", *globals_.find("variables")}, {"secrets", *globals_.find("secrets")}};
  for (const auto& [name, exported] : declared_.exported_resources) {
    const Instance* instance = find_export(name);
    if (instance && instance->ready()) view.set(name, instance->snapshot());
  }
  return view;
}

Map LiveModule::published_imports() const {
  Map views;
  if (scope_.casting()) return views;
  for (std::size_t i = 0; i < imports_.size(); ++i)
    views.set(declared_.imports[i]->alias, imports_[i]->published());
  return views;
}

}  // namespace ebb::kernel
