#include "console/console.hpp"

#include <limits>
#include <memory>

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/effects_ledger.hpp"
#include "cli/interruption.hpp"
#include "io/loop_group.hpp"

namespace ebb::cli {
namespace {

struct ConsoleArguments {
  LedgerChoice ledger;
  std::size_t port = 0;
};

void serve_console(ledger::Core& core, const ConsoleArguments& arguments, const CancellationToken& stop) {
  const LedgerChoice& choice = arguments.ledger;
  if (!choice.name_space.empty() && choice.name_space != core.options().name_space) {
    throw Error{"ERR_USAGE", fmt::format("--namespace is '{}', but --app names the application '{}'",
                                         choice.name_space, core.options().name_space)};
  }
  const console::Console page{{core, !choice.app.empty()}, static_cast<std::uint16_t>(arguments.port)};
  fmt::print("{}\n", page.url());
  std::fflush(stdout);
  io::wait_for_cancellation(stop);
}

int run_console(const ConsoleArguments& arguments) {
  if (arguments.port > std::numeric_limits<std::uint16_t>::max())
    throw Error{"ERR_USAGE", "--port takes a number from 1 to 65535"};
  // Also with --app, so that a wrong path makes no ledger and initialises nothing.
  const auto without_handlers = open_ledger(arguments.ledger);
  const Interruption interruption;
  const auto serve = [&](ledger::Core& core) { serve_console(core, arguments, interruption.token()); };
  if (arguments.ledger.app.empty()) {
    io::run([&] { serve(*without_handlers); });
  } else {
    with_application_ledger(arguments.ledger, interruption.token(), serve);
  }
  return kDone;
}

}  // namespace

void add_console(Command& ebb) {
  auto arguments = std::make_shared<ConsoleArguments>();
  ebb.subcommand("console", "Serve the operator's page on loopback, and print its address")
      .optional("--ledger", arguments->ledger.location,
                "A file or a postgres:// URL (default: $EBB_LEDGER, or .ebb/ledger.db)")
      .optional("--namespace", arguments->ledger.name_space, "Only this application's scopes")
      .optional("--app", arguments->ledger.app,
                "The manifest whose handlers roll scopes back. Its targets are not started")
      .count("--port", arguments->port, "The port (default: any free one)")
      .action([arguments] { return run_console(*arguments); });
}

}  // namespace ebb::cli
