#include "kernel/place.hpp"

#include <fmt/core.h>

#include "manifest/graph.hpp"

namespace ebb::kernel {

std::string file_of(const manifest::Position& position) {
  const manifest::Module* module = position.file->module;
  if (!module || module->is_builtin()) return position.file->path;
  const auto base = module->is_application ? module->directory : module->directory.parent_path();
  return std::filesystem::absolute(position.file->path).lexically_normal().lexically_relative(base);
}

std::string place_of(const manifest::Position& position) {
  const manifest::Module* module = position.file ? position.file->module : nullptr;
  if (!module || module->is_builtin() || position.file->lists_paths) return position.to_string();
  return fmt::format("{}:{}:{}", file_of(position), position.line, position.column());
}

}  // namespace ebb::kernel
