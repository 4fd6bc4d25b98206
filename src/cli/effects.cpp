#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "cli/application.hpp"
#include "cli/commands.hpp"
#include "cli/effects_groups.hpp"
#include "cli/effects_ledger.hpp"
#include "cli/effects_text.hpp"
#include "cli/interruption.hpp"
#include "cli/text.hpp"
#include "ledger/operator/operator.hpp"
#include "ledger/operator/overview.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/plan.hpp"
#include "modules/durable-local/operator/operator.hpp"
#include "value/text.hpp"

namespace ebb::cli {
namespace {

struct EffectsArguments {
  LedgerChoice ledger;
  bool json = false;
  std::string id;
  std::string reason;

  bool attention = false;
  std::string status;
  std::string resource;
  std::string after;
  std::size_t limit = 100;

  bool payloads = false;
  bool dry_run = false;
  bool force = false;
  std::string outcome;
  std::string output;

  Conflict conflict() const { return force ? Conflict::Force : Conflict::Fail; }
};

void print_answer(const EffectsArguments& arguments, const Value& answer, const std::string& text) {
  fmt::print("{}", arguments.json ? to_json(answer, 2) + "\n" : text);
}

int list_scopes(const EffectsArguments& arguments) {
  if (!arguments.after.empty() && ledger::parse_id(arguments.after).tree != arguments.after) {
    refuse_usage("--after takes the id of the last scope on the page before");
  }
  const auto core = open_ledger(arguments.ledger);
  const ledger::Operator books{*core};
  const ledger::ListQuery query{.attention = arguments.attention,
                                .status = ledger::parse_scope_status(arguments.status),
                                .after = arguments.after,
                                .limit = arguments.limit + 1};
  std::vector<ledger::Head> found =
      arguments.resource.empty() ? books.heads(query) : books.heads_by_resource(query, arguments.resource);
  const bool has_more = found.size() > arguments.limit;
  if (has_more) found.resize(arguments.limit);
  const List page = ledger::Overview{*core}.rows(found);
  print_answer(arguments, page, scopes_text(page));
  if (has_more) {
    std::fflush(stdout);
    fmt::print(stderr, "There are more{}. For the next page, add --after {}\n",
               arguments.attention ? ", and `ebb effects groups` counts them" : "", found.back().id);
  }
  return kDone;
}

/// What an advised command needs to reach the same ledger, quoted for a shell. A password is not repeated.
std::string ledger_option_text(const std::string& location, const ledger::Store& store) {
  if (location.empty()) return "";
  if (location != store.name()) return " --ledger URL";
  return " --ledger " + shell_word(location);
}

int show_subject(const EffectsArguments& arguments) {
  const auto core = open_ledger(arguments.ledger);
  const ledger::Operator books{*core};
  Map report = books.show(arguments.id, arguments.payloads).into_map();
  report.set("workers", books.workers(to_text((*report.find("root"))["namespace"])));
  print_answer(arguments, report,
               report_text(report, ledger_option_text(arguments.ledger.location, core->store())));
  return kDone;
}

/// Finds the subject first, so that a wrong id or ledger initialises nothing of the application.
int with_handlers(const EffectsArguments& arguments,
                  const std::function<int(const LoadedApplication&)>& act) {
  const Value name_space =
      ledger::Operator{*open_ledger(arguments.ledger)}.show(arguments.id)["root"]["namespace"];
  int exit_code = kFailed;
  const Interruption interruption;
  with_handlers_of(name_space, arguments.id, arguments.ledger, interruption.token(),
                   [&](const LoadedApplication& application) { exit_code = act(application); });
  return exit_code;
}

int print_plan(const EffectsArguments& arguments, const ledger::Operator& books) {
  const auto handlers = arguments.ledger.app.empty() ? ledger::Handlers::Elsewhere : ledger::Handlers::Here;
  const List plan = books.plan(arguments.id, arguments.conflict(), handlers);
  print_answer(arguments, plan,
               plan_text(plan) +
                   (books.cancels_run(arguments.id) ? "Its durable run would be cancelled.\n" : "") +
                   "This was a dry run: nothing has changed.\n");
  return kDone;
}

int print_rollback(const EffectsArguments& arguments, const RollbackResult& result, bool has_cancelled_run) {
  const bool completed = result.status == RollbackStatus::Completed;
  Map answer = to_value(result).into_map();
  if (has_cancelled_run) answer.set("runCancelled", true);
  print_answer(arguments, answer,
               units_text(answer.find("units")->as_list()) +
                   (has_cancelled_run ? "Its durable run is cancelled.\n" : "") +
                   (completed ? "The rollback is completed.\n"
                              : fmt::format("The rollback ended as {}; see `ebb effects show {}`.\n",
                                            to_string(result.status), arguments.id)));
  return completed ? kDone : kFailed;
}

int print_recovery(const EffectsArguments& arguments, const UnitResult& result) {
  const Value answer = to_value(result);
  print_answer(arguments, answer, units_text(List{answer}));
  return ledger::is_good(result.status) ? kDone : kFailed;
}

int print_left_to_worker(const EffectsArguments& arguments, const ledger::Operator& books,
                         bool cancels_run = false) {
  const std::size_t workers = books.workers(to_text(books.show(arguments.id)["root"]["namespace"]));
  Map answer{{"id", arguments.id}, {"leftToWorker", true}, {"workers", workers}};
  if (cancels_run) answer.set("runCancelled", true);
  print_answer(
      arguments, answer,
      fmt::format("Recorded, and left to a worker that has the handlers. {}\n{}"
                  "`ebb effects show {}` says how far it has got.\n",
                  workers > 0 ? "The application has one running."
                              : "The application has none running: start it, or give --app for a manifest.",
                  cancels_run ? "Its durable run is cancelled when it next wakes.\n" : "", arguments.id));
  return kDone;
}

int roll_back_scope(const EffectsArguments& arguments) {
  if (arguments.ledger.app.empty()) {
    const auto core = open_ledger(arguments.ledger);
    const ledger::Operator books{*core};
    if (arguments.dry_run) return print_plan(arguments, books);
    const bool cancels_run = books.cancels_run(arguments.id);
    const auto result = books.request_rollback(arguments.id, arguments.reason, arguments.conflict());
    return result ? print_rollback(arguments, *result, cancels_run)
                  : print_left_to_worker(arguments, books, cancels_run);
  }
  return with_handlers(arguments, [&](const LoadedApplication& application) {
    if (arguments.dry_run) return print_plan(arguments, ledger::Operator{*application.ledger});
    const modules::durable_local::Operator runs{application.stores(), application.ledger};
    const auto [result, has_cancelled_run] =
        runs.roll_back(arguments.id, arguments.reason, arguments.conflict());
    return print_rollback(arguments, result, has_cancelled_run);
  });
}

int recover_receipt(const EffectsArguments& arguments) {
  if (arguments.ledger.app.empty()) {
    const auto core = open_ledger(arguments.ledger);
    const ledger::Operator books{*core};
    const auto result = books.request_recovery(arguments.id, arguments.reason, arguments.conflict());
    return result ? print_recovery(arguments, *result) : print_left_to_worker(arguments, books);
  }
  return with_handlers(arguments, [&](const LoadedApplication& application) {
    const ledger::Operator books{*application.ledger};
    return print_recovery(arguments, books.recover(arguments.id, arguments.reason, arguments.conflict()));
  });
}

Resolution resolution_from(const EffectsArguments& arguments) {
  Resolution resolution{.outcome = arguments.outcome == "succeeded" ? Outcome::Succeeded : Outcome::Failed,
                        .reason = arguments.reason};
  try {
    if (!arguments.output.empty()) resolution.output = parse_json(arguments.output);
  } catch (const Error& error) {
    refuse_usage("--output: " + error.message());
  }
  if (resolution.outcome == Outcome::Failed && !resolution.output.is_null()) {
    refuse_usage("--output goes only with --outcome succeeded");
  }
  return resolution;
}

int reconcile_receipt(const EffectsArguments& arguments) {
  const Resolution resolution = resolution_from(arguments);
  const auto core = open_ledger(arguments.ledger);
  const auto null = arguments.output.empty() ? ledger::NullOutput::Omitted : ledger::NullOutput::Given;
  const EffectReceipt receipt = ledger::Operator{*core}.reconcile(arguments.id, resolution, null);
  print_answer(arguments, to_value(receipt),
               fmt::format("Recorded as {}. If anything is left to undo, a worker goes on with it.\n",
                           arguments.outcome));
  return kDone;
}

int dismiss_scope(const EffectsArguments& arguments) {
  const auto core = open_ledger(arguments.ledger);
  const bool was_left = ledger::Operator{*core}.dismiss(arguments.id, arguments.reason);
  Map answer{{"id", arguments.id}, {"dismissed", true}};
  if (!was_left) answer.set("nothingLeft", true);
  print_answer(arguments, answer,
               fmt::format("Dismissed {}.\n{}", arguments.id,
                           was_left ? "" : "Nothing was left in it, so nothing has changed.\n"));
  return kDone;
}

/// Declares the six commands over one set of arguments, as only one of them runs.
class EffectsCommands {
 public:
  explicit EffectsCommands(Command& ebb) : effects_{ebb.subcommand("effects", "Read and repair a ledger")} {}

  void declare() {
    reading("list", "List scopes, newest first", list_scopes)
        .flag("--attention", arguments_->attention,
              "Only those with an unknown outcome, an unfinished rollback or a lost owner")
        .optional("--status", arguments_->status, "Only those with this status",
                  {"open", "closed", "rolling_back", "completed"})
        .optional("--resource", arguments_->resource, "Only those that changed TYPE:ID, or an ID of any type")
        .count("--limit", arguments_->limit, "How many to list (default: 100)")
        .optional("--after", arguments_->after, "The last id of the page before");
    reading("show", "Show what happened, and the command that would settle it", show_subject)
        .required("ID", arguments_->id, "A scope or a receipt")
        .flag("--payloads", arguments_->payloads, "Also show inputs and outputs");
    undoing("rollback", "Undo a scope", "SCOPE", roll_back_scope)
        .flag("--dry-run", arguments_->dry_run, "Print the plan, and change nothing");
    undoing("recover", "Undo one receipt", "RECEIPT", recover_receipt);
    changing("reconcile", "Settle the unknown outcome of an attempt, as `show` names it, or of a receipt",
             "RECEIPT", reconcile_receipt)
        .required("--outcome", arguments_->outcome, "What really happened", {"succeeded", "failed"})
        .filter("--output", arguments_->output,
                "What the action would have returned, as JSON. Its undo sees this");
    changing("dismiss", "Record that a person dealt with what is left", "SCOPE", dismiss_scope);
    add_effect_groups(effects_);
  }

 private:
  using Run = std::function<int(const EffectsArguments&)>;

  Command reading(const std::string& name, const std::string& summary, const Run& run) {
    Command command = effects_.subcommand(name, summary);
    arguments_->ledger.declare(command);
    command.flag("--json", arguments_->json, "Print JSON").action([arguments = arguments_, run] {
      return run(*arguments);
    });
    return command;
  }

  Command changing(const std::string& name, const std::string& summary, const std::string& subject,
                   const Run& run) {
    return reading(name, summary,
                   [run](const EffectsArguments& arguments) {
                     if (trim(arguments.reason).empty()) refuse_usage("--reason must not be blank");
                     return run(arguments);
                   })
        .required(subject, arguments_->id, "Its id")
        .required("--reason", arguments_->reason, "Why. It is kept in the audit");
  }

  Command undoing(const std::string& name, const std::string& summary, const std::string& subject,
                  const Run& run) {
    return changing(name, summary, subject, run)
        .filter("--app", arguments_->ledger.app,
                "The manifest that has the handlers; its targets are not started. Without it, the undos are "
                "left to a worker")
        .flag("--force", arguments_->force, "Override conflicts, and tell the handlers so");
  }

  Command effects_;
  std::shared_ptr<EffectsArguments> arguments_ = std::make_shared<EffectsArguments>();
};

}  // namespace

void add_effects(Command& ebb) { EffectsCommands{ebb}.declare(); }

}  // namespace ebb::cli
