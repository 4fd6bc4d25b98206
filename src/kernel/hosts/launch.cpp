#include "kernel/hosts/launch.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "ebb/error.hpp"

namespace ebb::kernel::hosts {
namespace {

std::string_view variable_in(const io::Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string_view{} : found->second;
}

std::string folder_of_this_program() {
  std::error_code then_it_is_empty;
  return std::filesystem::read_symlink("/proc/self/exe", then_it_is_empty).parent_path();
}

}  // namespace

std::string Interpreter::locate(const io::Environment& environment) const {
  const std::string_view path = variable_in(environment, "PATH");
  const std::string_view chosen = variable_in(environment, variable);
  std::optional<std::string> found;
  if (chosen.empty() && comes_with_ebb) found = io::find_program(program, folder_of_this_program());
  if (!found) found = io::find_program(chosen.empty() ? program : chosen, path);
  if (found) return *found;

  const std::string problem = chosen.empty()
                                  ? "that is not on PATH"
                                  : fmt::format("{} names `{}`, which is not a program", variable, chosen);
  throw Error{"ERR_RUNTIME_MISSING", fmt::format("{} needs `{}`, but {}; {}, or set {} to its path", language,
                                                 program, problem, installation, variable)};
}

Launch Interpreter::launch(const io::Environment& environment) const {
  Launch launch{.name = fmt::format("the host of the {} scripts", language),
                .program = locate(environment),
                .is_replaceable = true};
  if (host_text) {
    if (!option.empty()) launch.arguments.emplace_back(option);
    launch.arguments.emplace_back("-");
    launch.standard_input = host_text();
  }
  return launch;
}

}  // namespace ebb::kernel::hosts
