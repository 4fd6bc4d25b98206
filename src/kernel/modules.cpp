#include "kernel/modules.hpp"

#include <fmt/core.h>

#include "kernel/hosts/controller_file.hpp"

namespace ebb {

void Registry::add_controller(std::string name, Factory factory) {
  const auto [entry, added] = controllers_.insert({std::move(name), std::move(factory)});
  if (!added) {
    throw Error{"ERR_DUPLICATE_CONTROLLER",
                fmt::format("a controller '{}' is already registered", entry->first)};
  }
}

void Registry::add_library(std::string name, std::string_view yaml) {
  const auto [entry, added] = libraries_.try_emplace(std::move(name), yaml);
  if (!added) {
    throw Error{"ERR_DUPLICATE_CONTROLLER",
                fmt::format("a library '{}' is already registered", entry->first)};
  }
}

namespace kernel {

manifest::Loaded Modules::check(const std::filesystem::path& path) const {
  return check::check(path, libraries_, passes_);
}

const Registry::Factory* Modules::controller_of(const manifest::Kind& kind) const {
  constexpr std::string_view kPrefix = "pkg:generic/ebb/";
  const auto find = [&](std::string_view name) {
    const auto found = controllers_.find(name);
    return found == controllers_.end() ? nullptr : &found->second;
  };
  for (const std::string_view url : kind.controllers) {
    const Factory* factory = url.starts_with(kPrefix) ? find(url.substr(kPrefix.size())) : nullptr;
    if (factory) return factory;
  }
  return kind.module->is_builtin() ? find(kind.module->builtin_name + "/" + kind.name) : nullptr;
}

bool Modules::is_hosted(const manifest::Kind& kind) const {
  return hosts::names_controller_file(kind) && !kind.body && !controller_of(kind);
}

void Modules::add_interpreted_controller(const std::string& name, const hosts::Interpreter& interpreter,
                                         Factory factory) {
  add_controller(name, std::move(factory));
  interpreters_[name] = &interpreter;
}

const hosts::Interpreter* Modules::interpreter_of(const manifest::Kind& kind) const {
  const Factory* wanted = controller_of(kind);
  for (const auto& [name, interpreter] : interpreters_) {
    if (&controllers_.at(name) == wanted) return interpreter;
  }
  return nullptr;
}

void Modules::close_built_ins() {
  for (const auto& [name, factory] : controllers_) built_in_controllers_.insert(name);
}

bool Modules::has_users_controller(const manifest::Kind& kind) const {
  const Factory* wanted = controller_of(kind);
  for (const auto& [name, factory] : controllers_) {
    if (&factory == wanted) return !built_in_controllers_.contains(name);
  }
  return is_hosted(kind);
}

}  // namespace kernel
}  // namespace ebb
