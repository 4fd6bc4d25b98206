#include "cli/effects_groups.hpp"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <memory>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include "cli/application.hpp"
#include "cli/effects_text.hpp"
#include "cli/interruption.hpp"
#include "cli/text.hpp"
#include "ledger/operator/csv.hpp"
#include "ledger/operator/group_change.hpp"
#include "ledger/operator/operator.hpp"
#include "ledger/operator/overview.hpp"
#include "ledger/tree/ids.hpp"
#include "value/text.hpp"

namespace ebb::cli {
namespace {

constexpr std::size_t kMembersBetweenReports = 64;

struct GroupArguments {
  LedgerChoice ledger;
  bool json = false;
  std::string group;
  std::string reason;
  bool dry_run = false;
  bool yes = false;
  std::string plan;
  std::string outcome;
  std::string outputs;
};

Value read_json_file(std::string_view option, const std::string& path) {
  const std::ifstream file{path};
  if (!file) refuse_usage(fmt::format("{}: cannot read {}", option, path));
  const std::string text = (std::ostringstream{} << file.rdbuf()).str();
  try {
    return parse_json(text);
  } catch (const Error& error) {
    refuse_usage(fmt::format("{} {}: {}", option, path, error.message()));
  }
}

int list_groups(const GroupArguments& arguments) {
  const auto core = open_ledger(arguments.ledger);
  Map totals = ledger::Overview{*core}.totals().into_map();
  totals.set("workers", ledger::Operator{*core}.workers());
  fmt::print("{}", arguments.json ? to_json(totals, 2) + "\n" : groups_text(totals));
  return kDone;
}

/// All that is stuck, if no group is named.
std::vector<ledger::Stuck> members_of_group(ledger::Core& core, const std::string& group) {
  std::vector<ledger::Stuck> members = ledger::Overview{core}.stuck(group);
  if (members.empty() && !group.empty()) throw ledger::no_such_group(group);
  return members;
}

int export_group(const GroupArguments& arguments) {
  print_data(ledger::csv_of(members_of_group(*open_ledger(arguments.ledger), arguments.group)));
  return kDone;
}

int show_group(const GroupArguments& arguments) {
  const auto core = open_ledger(arguments.ledger);
  const Value preview = ledger::preview_of(*core, members_of_group(*core, arguments.group));
  fmt::print("{}", arguments.json ? to_json(preview, 2) + "\n" : preview_text(preview));
  return kDone;
}

ledger::GroupChange change_from(const GroupArguments& arguments, ledger::Remedy remedy) {
  ledger::GroupChange change{arguments.group, remedy, arguments.reason};
  if (trim(arguments.reason).empty()) refuse_usage("--reason must not be blank");
  if (!arguments.outcome.empty())
    change.outcome = arguments.outcome == "succeeded" ? Outcome::Succeeded : Outcome::Failed;
  if (!arguments.outputs.empty()) change.outputs = read_json_file("--outputs", arguments.outputs);
  ledger::check_group_change(change);
  return change;
}

Value read_plan(const GroupArguments& arguments) {
  const Value plan = read_json_file("--plan", arguments.plan);
  const auto has_subject = [](const Value& member) {
    return member["subject"].is_string() && !ledger::parse_id(member["subject"].as_string()).tree.empty();
  };
  if (plan["group"]["id"] != arguments.group || !plan["members"].is_list() ||
      !std::ranges::all_of(plan["members"].as_list(), has_subject)) {
    refuse_usage(
        fmt::format("--plan takes what `ebb effects group show {} --json` printed", arguments.group));
  }
  if (plan["members"].as_list().empty()) refuse_usage("--plan has no members, so there is nothing to do");
  return plan;
}

std::vector<std::string> subjects_of(const List& members) {
  std::vector<std::string> subjects;
  subjects.reserve(members.size());
  for (const Value& member : members) subjects.push_back(to_text(member["subject"]));
  return subjects;
}

/// What the change covers: a plan from a file, or else the group as it is now. Throws if it does not suit
/// them.
Value preview_for(const GroupArguments& arguments, const ledger::GroupChange& change) {
  const auto core = open_ledger(arguments.ledger);
  const std::vector<ledger::Stuck> stuck = ledger::Overview{*core}.stuck(arguments.group);
  if (stuck.empty() && arguments.plan.empty()) throw ledger::no_such_group(arguments.group);
  const Value preview = arguments.plan.empty() ? ledger::preview_of(*core, stuck) : read_plan(arguments);
  const std::vector<std::string> subjects = subjects_of(preview["members"].as_list());
  std::set<std::string> scopes;
  for (const std::string& subject : subjects) scopes.insert(ledger::parse_id(subject).tree);
  for (const ledger::Stuck& member : stuck) {
    if (scopes.contains(member.scope)) ledger::check_group_change(change, member);
  }
  ledger::check_outputs(change.outputs, subjects);
  return preview;
}

bool is_confirmed(const Value& preview, ledger::Remedy remedy) {
  fmt::print(stderr, "Type yes to {} these {}: ", to_string(remedy), preview["members"].as_list().size());
  std::string answer;
  std::getline(std::cin, answer);
  const std::string word = to_lower_ascii(trim(answer));
  return word == "yes" || word == "y";
}

/// Each member with its `result` and `message`. Once `stop` is cancelled, the rest are "skipped".
List change_members(ledger::Core& core, const ledger::GroupChange& change, const List& members,
                    const CancellationToken& stop) {
  const CancellationCallback notice{stop,
                                    [] { fmt::print(stderr, "Stopping, once those in hand have ended.\n"); }};
  std::size_t reported = 0;
  const auto report = [&](std::size_t ended) {
    if (stop.is_cancelled() || (ended < members.size() && ended < reported + kMembersBetweenReports)) return;
    fmt::print(stderr, "{} of {}\n", ended, members.size());
    reported = ended;
  };
  List results;
  for (const Value& each : ledger::change_group(core, change, subjects_of(members), stop, report)) {
    Map row = members[results.size()].as_map();
    row.set("result", each["result"]);
    row.set("message", each["message"]);
    results.push_back(std::move(row));
  }
  return results;
}

int apply_remedy(const GroupArguments& arguments, ledger::Remedy remedy) {
  const ledger::GroupChange change = change_from(arguments, remedy);
  const Value preview = preview_for(arguments, change);
  const List& members = preview["members"].as_list();
  if (arguments.dry_run) {
    fmt::print("{}", arguments.json ? to_json(preview, 2) + "\n"
                                    : preview_text(preview) + "This was a dry run: nothing has changed.\n");
    return kDone;
  }
  if (arguments.plan.empty() && !arguments.yes) {
    fmt::print(stderr, "{}", preview_text(preview));
    if (!is_confirmed(preview, remedy)) {
      fmt::print(stderr, "\nNothing has changed. To go on without being asked, give --yes or --plan.\n");
      return kFailed;
    }
  }

  List results;
  const Interruption interruption;
  if (arguments.ledger.app.empty()) {
    results = change_members(*open_ledger(arguments.ledger), change, members, interruption.token());
  } else {
    with_handlers_of(preview["group"]["namespace"], arguments.group, arguments.ledger, interruption.token(),
                     [&](const LoadedApplication& application) {
                       results = change_members(*application.ledger, change, members, interruption.token());
                     });
  }
  fmt::print("{}", arguments.json ? to_json(results, 2) + "\n" : results_text(results));
  const auto went_well = [](const Value& row) {
    return row["result"] == "done" || row["result"] == "queued";
  };
  return results.size() == members.size() && std::ranges::all_of(results, went_well) ? kDone : kFailed;
}

/// Declares the commands over one set of arguments, as only one of them runs.
class GroupCommands {
 public:
  explicit GroupCommands(Command& effects) : effects_{effects} {}

  void declare() {
    add(effects_, "groups", "Count what wants attention, by action and cause", list_groups)
        .flag("--json", arguments_->json, "Print JSON");
    add(effects_, "export", "Print what wants attention as CSV", export_group)
        .filter("GROUP", arguments_->group, "Only this group");
    Command group = effects_.subcommand("group", "Show or settle one group, as `groups` names it");
    on_one(group, "show", "List what is in it", show_group);
    changing(group, ledger::Remedy::Retry, "Try each undo, or each queued action, again")
        .optional("--app", arguments_->ledger.app,
                  "The manifest that has the handlers. Without it, the sends are left to a worker");
    changing(group, ledger::Remedy::Reconcile, "Settle each unknown outcome")
        .required("--outcome", arguments_->outcome, "What really happened", {"succeeded", "failed"})
        .filter("--outputs", arguments_->outputs,
                "A file with a JSON object: each output by its receipt's id");
    changing(group, ledger::Remedy::Dismiss, "Record that a person dealt with each");
  }

 private:
  using Run = std::function<int(const GroupArguments&)>;

  Command add(Command& parent, const std::string& name, const std::string& summary, const Run& run) {
    Command command = parent.subcommand(name, summary);
    arguments_->ledger.declare(command);
    command.action([arguments = arguments_, run] { return run(*arguments); });
    return command;
  }

  Command on_one(Command& parent, const std::string& name, const std::string& summary, const Run& run) {
    return add(parent, name, summary,
               [run](const GroupArguments& arguments) {
                 if (arguments.group.empty()) refuse_usage("GROUP must not be empty");
                 return run(arguments);
               })
        .required("GROUP", arguments_->group, "Its id")
        .flag("--json", arguments_->json, "Print JSON");
  }

  Command changing(Command& parent, ledger::Remedy remedy, const std::string& summary) {
    return on_one(parent, std::string{to_string(remedy)}, summary,
                  [remedy](const GroupArguments& arguments) { return apply_remedy(arguments, remedy); })
        .required("--reason", arguments_->reason, "Why. It is kept in the audit of each")
        .flag("--dry-run", arguments_->dry_run, "Print what it covers, and change nothing")
        .flag("--yes", arguments_->yes, "Cover what is in the group now, without asking")
        .filter("--plan", arguments_->plan,
                "Cover only what is in this file, from `show --json`, without asking");
  }

  Command& effects_;
  std::shared_ptr<GroupArguments> arguments_ = std::make_shared<GroupArguments>();
};

}  // namespace

void add_effect_groups(Command& effects) { GroupCommands{effects}.declare(); }

}  // namespace ebb::cli
