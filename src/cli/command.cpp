#include "cli/command.hpp"

#include <algorithm>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include "context/error_text.hpp"
#include "context/outlets.hpp"
#include "ebb/log.hpp"

namespace ebb::cli {
namespace {

int report_failure(const Error& error) {
  logging::standard_error()->print(error_text(error));
  return error.code() == "ERR_USAGE" ? kWrongUsage : kFailed;
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& summary) {
  app_.require_subcommand(1);
  return {*app_.add_subcommand(name, summary), line_, exit_code_};
}

Command& Command::flag(const std::string& name, bool& given, const std::string& help) {
  app_.add_flag(name, given, help);
  return *this;
}

Command& Command::optional(const std::string& name, std::string& value, const std::string& help,
                           const std::vector<std::string>& choices) {
  CLI::Option* option = app_.add_option(name, value, help);
  if (!choices.empty()) option->check(CLI::IsMember(choices));
  return *this;
}

Command& Command::filter(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->check([](const std::string& given) {
    return std::string{given.empty() ? "it is empty" : ""};
  });
  return *this;
}

Command& Command::required(const std::string& name, std::string& value, const std::string& help,
                           const std::vector<std::string>& choices) {
  optional(name, value, help, choices);
  app_.get_option(name)->required();
  return *this;
}

Command& Command::required(const std::string& name, std::vector<std::string>& values,
                           const std::string& help) {
  app_.add_option(name, values, help)->required();
  return *this;
}

Command& Command::repeated(const std::string& name, std::vector<std::string>& values,
                           const std::string& help) {
  app_.add_option(name, values, help)->allow_extra_args(false);
  return *this;
}

// CLI11 would read a word such as [a,b] as a list of two, so the words are taken from the line.
Command& Command::after_dashes(const std::string& name, std::vector<std::string>& words,
                               const std::string& help) {
  const auto take = [name, line = line_, &words](const std::vector<std::string>& parsed) {
    const auto dashes = std::ranges::find(line, std::string_view{"--"});
    if (line.end() - dashes < 2 || parsed.front() != dashes[1])
      throw CLI::ValidationError{name, "put all of it after --"};
    words.assign(dashes + 1, line.end());
  };
  app_.add_option_function<std::vector<std::string>>(name, take, help);
  return *this;
}

Command& Command::count(const std::string& name, std::size_t& value, const std::string& help) {
  app_.add_option(name, value, help)->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""));
  return *this;
}

void Command::action(std::function<int()> run) {
  app_.callback([run = std::move(run), &exit_code = exit_code_] { exit_code = run(); });
}

void refuse_usage(std::string message) { throw Error{"ERR_USAGE", std::move(message)}; }

int parse_and_run(int argc, char** argv, const std::function<void(Command&)>& declare) {
  CLI::App app{"Runs backends that undo what they started.", "ebb"};
  app.set_version_flag("--version", "ebb " EBB_VERSION);
  int exit_code = kDone;
  Command root{app, {argv, argv + argc}, exit_code};
  declare(root);
  try {
    app.parse(argc, argv);
    return exit_code;
  } catch (const CLI::RequiredError& missing) {
    // A misspelt command is both unexpected and missing. The first is the cause.
    const std::vector<std::string> unexpected = app.remaining(true);
    app.exit(unexpected.empty() ? CLI::Error{missing} : CLI::Error{CLI::ExtrasError{unexpected}});
    return kWrongUsage;
  } catch (const CLI::ParseError& stop) {
    return app.exit(stop) == 0 ? kDone : kWrongUsage;
  } catch (...) {
    return report_failure(Error::from(std::current_exception()));
  }
}

}  // namespace ebb::cli
