#include <filesystem>
#include <memory>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/interruption.hpp"
#include "context/outlets.hpp"
#include "io/loop_group.hpp"
#include "ledger/settings.hpp"
#include "ledger/stores/open.hpp"
#include "ledger/tree/ids.hpp"
#include "manifest/environment.hpp"
#include "proxy/recipe.hpp"
#include "proxy/relay.hpp"
#include "value/text.hpp"

namespace ebb::cli {
namespace {

constexpr std::size_t kLengthOfANamesDigest = 8;

struct McpArguments {
  proxy::Options options;
  std::vector<std::string> command;
  std::string url;
  std::vector<std::string> headers;
};

std::string variable(const char* name) { return std::string{trim(manifest::process_environment()[name])}; }

/// Not in the current folder, which a client chooses at will, and which the server's tools may reach.
std::string ledger_of_the_user() {
  std::filesystem::path folder = variable("XDG_STATE_HOME");
  if (!folder.is_absolute()) folder = std::filesystem::path{variable("HOME")} / ".local" / "state";
  if (!folder.is_absolute()) refuse_usage("HOME is not set, so name a ledger with --ledger");
  std::filesystem::create_directories(folder / "ebb");
  return folder / "ebb" / "mcp.db";
}

/// Opens it once, so that a wrong one is reported before the client has its greeting.
void prepare_ledger(proxy::Options& options) {
  std::string& location = options.ledger;
  if (location.empty()) location = variable("EBB_LEDGER");
  if (location.empty()) location = ledger_of_the_user();
  if (ledger::names_a_file(location)) {
    // A person is told of it, who does not know which folder the client chose.
    location = std::filesystem::absolute(location);
    // Captures hold the contents of files, so a new one is for its owner alone.
    const io::Descriptor created{open(location.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
  }
  ledger::Options settings = ledger::read_options(variable);
  settings.name_space = options.name;
  settings.background = false;
  const ledger::Core opened{ledger::open_store(location), std::move(settings)};
}

/// Only a digest of the arguments, since they may hold secrets.
std::string name_from(const std::string& start, const std::vector<std::string>& words) {
  std::string seed;
  for (const std::string& text : words) {
    const std::filesystem::path word = text;
    // In another folder, `.` is another thing to serve.
    std::error_code no_folder;
    const bool is_path =
        text.starts_with("./") || text.starts_with("../") || std::filesystem::is_directory(word, no_folder);
    seed += (is_path ? std::filesystem::absolute(word).lexically_normal() : word).string() + '\0';
  }
  return fmt::format("{}-{}", start, ledger::digest_text(seed).substr(1, kLengthOfANamesDigest));
}

void use_command(const std::vector<std::string>& words, proxy::Options& options) {
  const std::optional<std::string> program = io::find_program(words.front(), variable("PATH"));
  if (!program) {
    throw Error{"ERR_SPAWN_FAILED",
                fmt::format("there is no program {} on PATH; give its whole path", to_json(words.front()))};
  }
  if (options.name.empty()) options.name = name_from(std::filesystem::path{*program}.filename(), words);
  options.connect =
      [command = io::Command{*program, {words.begin() + 1, words.end()}, manifest::process_environment()}](
          mcp::Listener listener) { return mcp::link_to_child(command, STDERR_FILENO, std::move(listener)); };
}

void use_url(const std::string& text, const std::vector<std::string>& fields, proxy::Options& options) {
  http::Headers headers;
  for (const std::string_view field : fields) {
    const std::size_t colon = field.find(':');
    if (colon == std::string_view::npos) refuse_usage("--header takes 'NAME: VALUE'");
    const std::string_view value = trim(field.substr(colon + 1));
    // Without its scheme too, as in `Bearer TOKEN`.
    register_secret(value.substr(value.rfind(' ') + 1));
    headers.add(field.substr(0, colon), value);
  }
  const http::Url url = http::Url::parse(text);
  if (options.name.empty()) options.name = name_from(url.host, {text});
  options.connect = [url, headers](mcp::Listener listener) {
    return mcp::link_to_url(url, headers, std::move(listener));
  };
}

int run_proxy(McpArguments& arguments) {
  proxy::Options& options = arguments.options;
  if (arguments.command.empty() == arguments.url.empty())
    refuse_usage("give either the server's command, after --, or its --url");
  options.is_name_given = !options.name.empty();
  if (arguments.url.empty()) {
    if (!arguments.headers.empty()) refuse_usage("--header goes only with --url");
    use_command(arguments.command, options);
  } else {
    use_url(arguments.url, arguments.headers, options);
  }
  proxy::check_recipes(options.recipes);
  prepare_ledger(options);

  constexpr std::chrono::seconds kGrace{3};
  const Interruption interruption{kGrace};
  const logging::FinalDrain drain{interruption.token(), kGrace};
  io::run([&] { proxy::relay(options, interruption.token()); }, 1);
  return kDone;
}

}  // namespace

void add_mcp(Command& ebb) {
  auto arguments = std::make_shared<McpArguments>();
  proxy::Options& options = arguments->options;
  ebb.subcommand("mcp", "Stand between an MCP client and a server, and give the agent an undo")
      .filter("--ledger", options.ledger,
              "A file, a postgres:// URL or 'memory' (default: $EBB_LEDGER, or ~/.local/state/ebb/mcp.db)")
      .filter("--name", options.name, "Whose history it is (default: made from the command)")
      .filter("--recipes", options.recipes, "A manifest of actions, or a folder of SERVER-NAME.yaml")
      .flag("--require-undo", options.require_undo, "Refuse a call that could not be undone")
      .filter("--url", arguments->url, "The server's Streamable HTTP endpoint, instead of a command")
      .repeated("--header", arguments->headers, "'NAME: VALUE', sent with each request to --url")
      .after_dashes("COMMAND", arguments->command, "What starts the server, after --")
      .action([arguments] { return run_proxy(*arguments); });
}

}  // namespace ebb::cli
