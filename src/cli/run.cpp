#include <cstdlib>
#include <memory>

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "ebb/runtime.hpp"
#include "io/loop_group.hpp"
#include "io/signals.hpp"
#include "value/text.hpp"

namespace ebb::cli {
namespace {

struct RunArguments {
  std::string path;
  std::string ledger;
  std::string grace;
  RunOptions options;
};

void stop_on_signal(io::StopSignals& signals, const CancellationSource& stop,
                    const CancellationToken& ended) {
  if (signals.wait(ended) == 0) return;
  stop.cancel("The application is shutting down");
  if (const int second = signals.wait(ended)) std::_Exit(128 + second);
}

int run_manifest(RunArguments& arguments) {
  RunOptions& options = arguments.options;
  if (!arguments.ledger.empty()) options.environment["EBB_LEDGER"] = arguments.ledger;
  try {
    if (!arguments.grace.empty()) options.grace = parse_duration(arguments.grace);
  } catch (const Error& error) {
    throw Error{"ERR_USAGE", fmt::format("--grace: {}", error.message())};
  }
  const CancellationSource stop;
  options.stop = stop.token();
  io::StopSignals signals;
  const CancellationSource ended;
  // On a thread of its own, so that a busy loop cannot keep a signal waiting.
  const io::Task watcher = io::spawn([&] { stop_on_signal(signals, stop, ended.token()); });
  const std::shared_ptr<void> end_watch{nullptr, [&](void*) { ended.cancel(); }};
  Runtime{}.run(arguments.path, options);
  return kDone;
}

}  // namespace

void add_run(Command& ebb) {
  auto arguments = std::make_shared<RunArguments>();
  ebb.subcommand("run", "Check a manifest, then run it")
      .required("PATH", arguments->path, "A manifest, or a folder with a telo.yaml")
      .optional("--ledger", arguments->ledger, "A file, a postgres:// URL or 'memory' (default: $EBB_LEDGER)")
      .optional("--grace", arguments->grace, "How long work in hand may take after SIGTERM (default: 10s)")
      .count("--loops", arguments->options.loops, "Event loops (default: one per core)")
      .flag("--trace", arguments->options.trace, "Log a span for each dispatch")
      .action([arguments] { return run_manifest(*arguments); });
}

}  // namespace ebb::cli
