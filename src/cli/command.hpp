// How a command declares its arguments. CLI11 does the parsing, and stays in one file: it compiles slowly.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace ebb::cli {

inline constexpr int kDone = 0;
inline constexpr int kFailed = 1;
inline constexpr int kWrongUsage = 2;

/// A `name` that starts with dashes is an option, and any other is positional. The variables must outlive
/// the parsing: let the action own them.
class Command {
 public:
  Command(CLI::App& app, std::span<char*> line, int& exit_code)
      : app_{app}, line_{line}, exit_code_{exit_code} {}

  /// A command that has subcommands needs one of them.
  Command subcommand(const std::string& name, const std::string& summary);

  Command& flag(const std::string& name, bool& given, const std::string& help);
  /// If `choices` are given, the value must be one of them.
  Command& optional(const std::string& name, std::string& value, const std::string& help,
                    const std::vector<std::string>& choices = {});
  /// An option that selects by its value, so that an empty one must not pass for none.
  Command& filter(const std::string& name, std::string& value, const std::string& help);
  Command& required(const std::string& name, std::string& value, const std::string& help,
                    const std::vector<std::string>& choices = {});
  Command& required(const std::string& name, std::vector<std::string>& values, const std::string& help);
  /// An option that may be given many times, with one value each.
  Command& repeated(const std::string& name, std::vector<std::string>& values, const std::string& help);
  /// The words after `--`, exactly as they were given.
  Command& after_dashes(const std::string& name, std::vector<std::string>& words, const std::string& help);
  /// A whole number of 1 or more.
  Command& count(const std::string& name, std::size_t& value, const std::string& help);

  /// Runs once the line is parsed, and returns the exit code. An Error that it throws is printed, and gives
  /// kFailed, or kWrongUsage if its code is ERR_USAGE.
  void action(std::function<int()> run);

 private:
  CLI::App& app_;
  std::span<char*> line_;
  int& exit_code_;
};

/// Throws ERR_USAGE.
[[noreturn]] void refuse_usage(std::string message);

/// Lets `declare` add the commands, parses the line and runs the one that it names.
int parse_and_run(int argc, char** argv, const std::function<void(Command&)>& declare);

}  // namespace ebb::cli
