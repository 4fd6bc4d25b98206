#include "cli/runs_text.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include <fmt/format.h>

#include "cli/effects_text.hpp"
#include "cli/text.hpp"
#include "value/text.hpp"

namespace ebb::cli {
namespace {

std::string paragraphs(std::vector<std::string> parts) {
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, "\n"));
}

void add_payload_rows(TextTable& table, const Value& payloads) {
  if (!payloads.is_map()) return;
  for (const auto& [name, payload] : payloads.as_map()) table.add({name, to_json(payload)});
}

std::string run_heading_text(const Value& run) {
  TextTable table{{"Run", run["id"]}};
  table.add({"Workflow", run["workflow"]});
  table.add({"Status", run["status"]});
  if (run["reason"] != "") table.add({"Reason", run["reason"]});
  table.add({"Started", time_text(run["createdAt"])});
  if (!run["dueAt"].is_null()) table.add({"Due", time_text(run["dueAt"])});
  if (!run["endedAt"].is_null()) table.add({"Ended", time_text(run["endedAt"])});
  if (!run["scope"].is_null()) table.add({"Scope", run["scope"]});
  add_payload_rows(table, run["payloads"]);
  return table.text();
}

std::string waits_text(const List& waits) {
  if (waits.empty()) return "";
  TextTable table{{"WAITS AT", "FOR THE TOKEN", "UNTIL"}};
  for (const Value& wait : waits)
    table.add({wait["path"], wait["token"], wait["until"].is_null() ? "no end" : time_text(wait["until"])});
  return table.text();
}

std::string step_name(const Value& step) {
  const std::string path = to_text(step["path"]);
  return step["attempt"] == 1 ? path : fmt::format("{} (attempt {})", path, to_text(step["attempt"]));
}

std::string steps_text(const List& steps) {
  if (steps.empty()) return "It has taken no step.\n";
  TextTable table{{"#", "TIME", "STEP", "DOES", "STATUS", "ERROR"}};
  bool lacks_times = false;
  for (const Value& step : steps) {
    const Value& time = step["startedAt"].is_null() ? step["endedAt"] : step["startedAt"];
    const Value& error = step["error"];
    lacks_times = lacks_times || time.is_null();
    table.add({step["number"], time_text(time), step_name(step),
               step["calls"].is_null() ? step["decision"] : step["calls"], step["status"],
               error.is_null() ? "" : printable(error["code"]) + ": " + printable(error["message"])});
  }
  std::string text = table.text();
  if (const std::size_t earlier = steps[0]["number"].as_uint() - 1; earlier > 0)
    text += fmt::format("To see {}, raise --limit.\n", counted_noun(earlier, "earlier step"));
  if (lacks_times) text += "The steps without a time are from format 1, which did not keep their order.\n";
  return text;
}

/// A table for each of the steps or receipts that has payloads.
std::string payloads_text(const List& items, const char* heading,
                          const std::function<Value(const Value&)>& name) {
  std::vector<std::string> tables;
  for (const Value& item : items) {
    if (!item["payloads"].is_map() || item["payloads"].as_map().empty()) continue;
    TextTable table{{heading, name(item)}};
    add_payload_rows(table, item["payloads"]);
    tables.push_back(table.text());
  }
  return paragraphs(std::move(tables));
}

std::string notes_text(const List& notes) {
  if (notes.empty()) return "";
  TextTable table{{"TIME", "ASKED TO", "REASON"}};
  for (const Value& note : notes) table.add({time_text(note["at"]), note["action"], note["reason"]});
  return table.text();
}

std::string run_receipts_text(const Value& report) {
  if (report["scope"].is_null()) return "";
  if (report["receipts"].is_null())
    return fmt::format("No receipts: {}.\n", printable(report["whyNoReceipts"]));
  const List& receipts = report["receipts"].as_list();
  if (receipts.empty()) return "It has no receipts.\n";
  const bool wants_attention =
      std::ranges::any_of(receipts, [](const Value& receipt) { return !receipt["attention"].is_null(); });
  const std::string hint =
      fmt::format("Some want attention: see `ebb effects show {}`.\n", printable(report["scope"]));
  return paragraphs({receipts_text(receipts) + (wants_attention ? hint : ""),
                     payloads_text(receipts, "Receipt", [](const Value& receipt) { return receipt["id"]; })});
}

std::string some_of(const List& ids) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> named;
  for (std::size_t index = 0; index < std::min(ids.size(), kMostNamed); ++index)
    named.push_back(to_text(ids[index]));
  if (ids.size() > kMostNamed) named.emplace_back("...");
  return fmt::format("{}", fmt::join(named, ", "));
}

std::string outlooks_text(const List& groups) {
  static const std::map<std::string_view, std::string_view> words{
      {"held", "be held"},
      {"own_steps", "use their own steps"},
      {"goes_on", "go on"},
      {"other_application", "stay another application's"}};
  TextTable table{{"RUNS", "WORKFLOW", "WOULD", "IDS", "REASON"}};
  for (const Value& group : groups) {
    const List& ids = group["runs"].as_list();
    table.add({ids.size(), group["workflow"], words.at(group["outlook"].as_string()), some_of(ids),
               group["reason"]});
  }
  return table.text();
}

std::size_t count_held_runs(const List& groups) {
  std::size_t held = 0;
  for (const Value& group : groups) held += group["outlook"] == "held" ? group["runs"].as_list().size() : 0;
  return held;
}

std::string lost_handlers_text(const List& receipts) {
  if (receipts.empty()) return "";
  std::map<std::string, List> by_handler;
  for (const Value& receipt : receipts) by_handler[to_text(receipt["handler"])].push_back(receipt["id"]);
  TextTable table{{"RECEIPTS", "WOULD LOSE", "IDS"}};
  for (const auto& [handler, ids] : by_handler) table.add({ids.size(), handler, some_of(ids)});
  return table.text();
}

}  // namespace

std::string runs_text(const List& runs) {
  if (runs.empty()) return "No runs.\n";
  TextTable table{{"RUN", "STARTED", "WORKFLOW", "STATUS", "DUE", "REASON"}};
  for (const Value& run : runs) {
    table.add({run["id"], time_text(run["createdAt"]), run["workflow"], run["status"],
               time_text(run["dueAt"]), run["reason"]});
  }
  return table.text();
}

std::string run_text(const Value& report) {
  const List& steps = report["steps"].as_list();
  return paragraphs({run_heading_text(report), waits_text(report["waits"].as_list()), steps_text(steps),
                     payloads_text(steps, "Step", step_name), notes_text(report["notes"].as_list()),
                     run_receipts_text(report)});
}

std::string delivery_text(const modules::durable_local::Delivery& delivery) {
  using Outcome = modules::durable_local::Delivery::Outcome;
  const std::string run = delivery.run.empty() ? "the run" : "run " + printable(delivery.run);
  switch (delivery.outcome) {
    case Outcome::Delivered:
      return fmt::format("Delivered to {}.\n", run);
    case Outcome::Kept:
      return "Kept, for the first run that awaits the token.\n";
    case Outcome::Early:
      return "Refused as early: no run awaits the token. With --keep, the event waits for one.\n";
    case Outcome::Duplicate:
      return delivery.run.empty() ? "Refused as a duplicate: an event with that id is being kept.\n"
                                  : fmt::format("Refused as a duplicate: {} has had its event.\n", run);
    case Outcome::Late:
      break;
  }
  return fmt::format("Refused as late: {} no longer awaits the token.\n", run);
}

std::string check_text(const Value& answer) {
  const List& groups = answer["runs"].as_list();
  const List& lost = answer["lostHandlers"].as_list();
  const std::string verdict =
      answer["ok"] == true
          ? "No run would be held, and no receipt would lose its handler.\n"
          : fmt::format("{} would be held, and {} would lose a handler. --json names them all.\n",
                        counted_noun(count_held_runs(groups), "run"), counted_noun(lost.size(), "receipt"));
  return paragraphs(
      {groups.empty() ? "No run is live.\n" : outlooks_text(groups), lost_handlers_text(lost), verdict});
}

std::string rebinding_text(const Value& answer) {
  const bool is_done = answer["rebound"] == true;
  std::string bindings;
  for (const Value& journal : answer["journals"].as_list()) {
    bindings += fmt::format("The journal {} {} bound to the ledger {}.\n", printable(journal),
                            is_done ? "is" : "would be", printable(answer["ledger"]));
  }
  const List& groups = answer["runs"].as_list();
  const std::string held = groups.empty() ? "No live run lacks its receipts there.\n"
                                          : outlooks_text(groups) +
                                                "Each is held when it next wakes. Cancel it, or let it go on "
                                                "without its receipts by Local.Resume.\n";
  return paragraphs({bindings, held, is_done ? "" : "This was a dry run: nothing has changed.\n"});
}

}  // namespace ebb::cli
