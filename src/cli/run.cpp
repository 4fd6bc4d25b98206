#include <cstdlib>
#include <memory>
#include <optional>

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/interruption.hpp"
#include "console/monitor.hpp"
#include "context/error_text.hpp"
#include "context/outlets.hpp"
#include "context/telemetry.hpp"
#include "ebb/runtime.hpp"
#include "value/text.hpp"

namespace ebb::cli {
namespace {

struct RunArguments {
  std::string path;
  std::string ledger;
  std::string grace;
  std::string metrics;
  RunOptions options;
};

/// Such work is an undo in flight, which nothing cancels. The ledger has it as under way, as after a kill.
[[noreturn]] void leave_abandoned_work(const std::exception_ptr& failure, const RunOptions& options) {
  constexpr std::chrono::milliseconds kTimeForSpans{500};
  {
    const logging::FinalDrain drain{options.stop, options.grace};
    Logger::global().warn(
        "abandoned work is still running, so the process ends as it is. The next one finishes what is left");
    if (failure) logging::standard_error()->print(error_text(Error::from(failure)));
  }
  telemetry::flush_logs_and_spans(io::after(kTimeForSpans));
  std::_Exit(failure ? kFailed : kDone);
}

int run_manifest(RunArguments& arguments) {
  RunOptions& options = arguments.options;
  if (!arguments.ledger.empty()) options.environment["EBB_LEDGER"] = arguments.ledger;
  try {
    if (!arguments.grace.empty()) options.grace = parse_duration(arguments.grace);
  } catch (const Error& error) {
    throw Error{"ERR_USAGE", fmt::format("--grace: {}", error.message())};
  }
  const Interruption interruption{options.grace};
  options.stop = interruption.token();
  options.on_abandoned = [&](const std::exception_ptr& failure) { leave_abandoned_work(failure, options); };
  std::optional<console::Monitor> monitor;
  if (!arguments.metrics.empty()) {
    monitor.emplace(arguments.metrics, options.stop);
    options.on_ready = [&monitor](Application&) { monitor->mark_started(); };
  }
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
      .optional("--metrics", arguments->metrics, "Serve /metrics, /healthz and /readyz at HOST:PORT")
      .count("--loops", arguments->options.loops, "Event loops (default: one per core)")
      .flag("--trace", arguments->options.trace, "Log a span for each dispatch")
      .action([arguments] { return run_manifest(*arguments); });
}

}  // namespace ebb::cli
