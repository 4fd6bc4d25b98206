#include "modules/shell/local_host.hpp"

#include <cerrno>
#include <filesystem>
#include <span>
#include <sstream>

#include <fmt/format.h>
#include <unistd.h>

#include "kernel/host.hpp"

namespace ebb::modules::shell {
namespace {

io::Environment overlaid(io::Environment environment, const Value& overlay) {
  if (overlay.is_null()) return environment;
  for (const auto& [key, value] : overlay.as_map()) {
    const std::string name{key.as_string()};
    if (value.is_null()) {
      environment.erase(name);
    } else {
      environment[name] = value.as_string();
    }
  }
  return environment;
}

}  // namespace

LocalHost::LocalHost(ResourceContext& ctx)
    : directory_{ctx.config()["cwd"].text()},
      shell_{ctx.config()["shell"].text()},
      environment_{overlaid(kernel::Host::of(ctx).environment(), ctx.config()["env"].value())} {}

io::Command LocalHost::command_for(const Value& inputs) const {
  io::Command command{.environment = overlaid(environment_, inputs["env"]), .directory = directory_};
  if (inputs["args"].is_null()) {
    command.name = shell_;
    command.arguments = {"-c", std::string{inputs["command"].as_string()}};
  } else {
    const List& words = inputs["args"].as_list();
    command.name = words[0].as_string();
    for (const Value& word : std::span{words}.subspan(1)) command.arguments.emplace_back(word.as_string());
  }
  const std::optional<std::string> program = find(command.name, command.environment);
  if (!program) {
    throw Error{"ERR_SPAWN_FAILED",
                fmt::format("Cannot start '{}': {} not found (ENOENT)", command.name,
                            inputs["args"].is_null() ? "interpreter" : "program"),
                {.data = Map{{"errno", "ENOENT"}}}};
  }
  command.program = *program;
  return command;
}

std::optional<std::string> LocalHost::find(const std::string& program,
                                           const io::Environment& environment) const {
  // The start itself gives the better reason for any other fault, such as a missing `cwd`.
  if (program.starts_with('/') && access(program.c_str(), F_OK) < 0 && errno == ENOENT) return std::nullopt;
  if (program.empty() || program.find('/') != std::string::npos) return program;
  const auto path = environment.find("PATH");
  std::istringstream folders{path == environment.end() ? "/usr/bin:/bin" : path->second};
  for (std::string folder; std::getline(folders, folder, ':');) {
    // A relative folder, such as node_modules/.bin, starts where the command does.
    const std::filesystem::path candidate = std::filesystem::path{directory_} / folder / program;
    if (auto found = io::find_program(std::filesystem::absolute(candidate).native(), {})) return found;
  }
  return std::nullopt;
}

}  // namespace ebb::modules::shell
