#include <filesystem>
#include <memory>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/runs_arguments.hpp"
#include "cli/runs_text.hpp"
#include "cli/text.hpp"
#include "modules/durable-local/operator/operator.hpp"
#include "value/text.hpp"

namespace ebb::cli {
namespace {

namespace local = modules::durable_local;

int with_runs(const RunsArguments& arguments, ledger::Core* ledger,
              const std::function<int(const local::Operator&)>& use) {
  return with_journals(arguments,
                       [&](const ChosenJournals& journals) { return use({journals.stores, ledger}); });
}

/// For a command that works while the ledger is down. One that was named must exist all the same.
int with_runs_alone(const RunsArguments& arguments, const std::function<int(const local::Operator&)>& use) {
  if (!arguments.ledger.location.empty()) open_ledger(arguments.ledger);
  return with_runs(arguments, nullptr, use);
}

int list_runs(const RunsArguments& arguments) {
  if (!arguments.id.empty() && !arguments.token.empty())
    throw Error{"ERR_USAGE", "give --id or --token, not both"};
  local::RunSearch search{.status = arguments.status,
                          .workflow = arguments.workflow,
                          .id = arguments.id,
                          .token = arguments.token,
                          .after = arguments.after};
  if (arguments.limit > 0) search.limit = arguments.limit;
  return with_runs_alone(arguments, [&](const local::Operator& runs) {
    const auto [page, has_more] = runs.list(search);
    arguments.print(page, runs_text(page));
    std::fflush(stdout);
    if (page.empty() && !search.workflow.empty() && search.workflow.find('.') == std::string::npos)
      fmt::print(stderr, "A workflow is named with its module, as in Trips.booking.\n");
    if (has_more) {
      fmt::print(stderr, "There are more. For the next page, add --after {}\n",
                 shell_word(printable(page[page.size() - 1]["id"])));
    }
    return kDone;
  });
}

int show_run(const RunsArguments& arguments) {
  local::Detail detail{.with_payloads = arguments.payloads};
  if (arguments.limit > 0) detail.most_steps = arguments.limit;
  const auto ledger = find_ledger(arguments.ledger);
  return with_runs(arguments, ledger.get(), [&](const local::Operator& runs) {
    const Map report = runs.show(arguments.id, detail);
    arguments.print(report, run_text(report));
    return kDone;
  });
}

int cancel_named_run(const RunsArguments& arguments) {
  return with_runs_alone(arguments, [&](const local::Operator& runs) {
    runs.cancel(arguments.id, arguments.reason);
    arguments.print(
        Map{{"id", arguments.id}, {"cancelled", true}},
        fmt::format(
            "Cancelled {}. The application runs its `finally` and rolls back its open boundaries, as far "
            "as it has the run's steps and receipts.\n",
            printable(arguments.id)));
    return kDone;
  });
}

int retry_named_run(const RunsArguments& arguments) {
  const auto ledger = find_ledger(arguments.ledger);
  return with_runs(arguments, ledger.get(), [&](const local::Operator& runs) {
    runs.retry(arguments.id, arguments.reason);
    arguments.print(
        Map{{"id", arguments.id}, {"status", local::status::kQueued}},
        fmt::format("Queued {}. A resumer goes on from its failed step.\n", printable(arguments.id)));
    return kDone;
  });
}

template <class Parse>
auto parse_option(std::string_view name, const std::string& text, const Parse& parse) {
  try {
    return parse(text);
  } catch (const Error& error) {
    throw Error{"ERR_USAGE", fmt::format("{}: {}", name, error.message())};
  }
}

int deliver_event(const RunsArguments& arguments) {
  local::Event event{arguments.token, parse_option("--payload", arguments.payload, parse_json), arguments.id};
  if (!arguments.keep.empty()) event.keep = parse_option("--keep", arguments.keep, parse_duration);
  return with_runs_alone(arguments, [&](const local::Operator& runs) {
    const local::Delivery delivery = runs.deliver(event);
    arguments.print(delivery.describe(), delivery_text(delivery));
    return delivery.is_accepted() ? kDone : kFailed;
  });
}

/// Declares the seven commands over one set of arguments, as only one of them runs.
class RunsCommands {
 public:
  explicit RunsCommands(Command& ebb) : runs_{ebb.subcommand("runs", "Read and steer durable runs")} {}

  void declare() {
    on_journals("list", "List runs, newest first", list_runs)
        .optional("--status", arguments_->status, "Only those with this status", local::visible_statuses())
        .filter("--workflow", arguments_->workflow, "Only those of this workflow, as Application.name")
        .filter("--id", arguments_->id, "Only the one with this id")
        .filter("--token", arguments_->token, "Only those that await this token, or were the last to")
        .count("--limit", arguments_->limit, "How many to list (default: 100)")
        .optional("--after", arguments_->after, "The last id of the page before");
    on_journals("show", "Show a run's steps, what it waits for, and its receipts", show_run)
        .required("RUN", arguments_->id, "Its id")
        .flag("--payloads", arguments_->payloads, "Also show inputs and outputs")
        .count("--limit", arguments_->limit, "How many of the latest steps to show (default: 1000)");
    steering("cancel", "Stop a run that has not ended", cancel_named_run);
    steering("retry", "Let a failed run go on from its failed step", retry_named_run);
    on_journals("deliver", "Give an event to the run that awaits its token", deliver_event)
        .required("TOKEN", arguments_->token, "What the run awaits")
        .optional("--payload", arguments_->payload, "What its wait returns, as JSON (default: {})")
        .optional("--keep", arguments_->keep, "How long the event may wait for a run to await it, such as 1h")
        .optional("--id", arguments_->id, "The event's id, so that a second delivery is refused");
    on_application("check", "Tell what deploying a manifest would do to live runs and receipts",
                   check_deploy);
    on_journals("rebind", "Bind a journal to another ledger, once its own is lost for good", rebind_journals)
        .flag("--dry-run", arguments_->dry_run, "Name the runs that would be held, and change nothing");
  }

 private:
  using Run = std::function<int(const RunsArguments&)>;

  static void choose_application(RunsArguments& arguments) {
    if (!arguments.ledger.app.empty() || !arguments.journal.location.empty()) return;
    if (!std::filesystem::exists("telo.yaml"))
      throw Error{"ERR_USAGE", "this folder has no telo.yaml; name the application with --app PATH"};
    arguments.ledger.app = "telo.yaml";
  }

  Command on_application(const std::string& name, const std::string& summary, const Run& run) {
    Command command = runs_.subcommand(name, summary);
    command
        .optional("--app", arguments_->ledger.app,
                  "The application's manifest (default: telo.yaml). Its targets are not started")
        .optional("--ledger", arguments_->ledger.location,
                  "A file or a postgres:// URL (default: $EBB_LEDGER, or .ebb/ledger.db)")
        .flag("--json", arguments_->json, "Print JSON")
        .action([arguments = arguments_, run] {
          choose_application(*arguments);
          return run(*arguments);
        });
    return command;
  }

  Command on_journals(const std::string& name, const std::string& summary, const Run& run) {
    Command command = on_application(name, summary, run);
    arguments_->journal.declare(command);
    return command;
  }

  void steering(const std::string& name, const std::string& summary, const Run& run) {
    on_journals(name, summary, run)
        .required("RUN", arguments_->id, "Its id")
        .required("--reason", arguments_->reason, "Why. It is kept with the run");
  }

  Command runs_;
  std::shared_ptr<RunsArguments> arguments_ = std::make_shared<RunsArguments>();
};

}  // namespace

void add_runs(Command& ebb) { RunsCommands{ebb}.declare(); }

}  // namespace ebb::cli
