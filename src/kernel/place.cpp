#include "kernel/place.hpp"

#include <fmt/core.h>

#include "manifest/graph.hpp"

namespace ebb::kernel {

std::string place_of(const manifest::Position& position) {
  const manifest::Module* module = position.file ? position.file->module : nullptr;
  if (!module || module->is_builtin() || position.file->lists_paths) return position.to_string();
  const auto base = module->is_application ? module->directory : module->directory.parent_path();
  const auto file =
      std::filesystem::absolute(position.file->path).lexically_normal().lexically_relative(base);
  return fmt::format("{}:{}:{}", file.string(), position.line, position.column());
}

}  // namespace ebb::kernel
