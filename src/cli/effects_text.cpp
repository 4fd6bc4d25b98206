#include "cli/effects_text.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include <fmt/format.h>

#include "cli/text.hpp"
#include "value/text.hpp"

namespace ebb::cli {
namespace {

/// As `--resource` takes it.
std::string resource_text(const Value& resource) {
  if (resource.is_null()) return "";
  if (!resource.is_list()) return printable(resource["type"]) + ":" + printable(resource["id"]);
  std::vector<std::string> each;
  std::ranges::transform(resource.as_list(), std::back_inserter(each), resource_text);
  return fmt::format("{}", fmt::join(each, ", "));
}

std::string indented(const Value& depth, const Value& name) {
  return std::string(2 * depth.as_uint(), ' ') + (name == "" ? "(unnamed)" : printable(name));
}

/// Blank for null.
std::string joined(const Value& texts) {
  std::vector<std::string> each;
  if (texts.is_list()) std::ranges::transform(texts.as_list(), std::back_inserter(each), printable);
  return fmt::format("{}", fmt::join(each, ", "));
}

std::string workers_text(const Value& workers) {
  if (workers == 0)
    return "No worker is running: nothing goes on until the application starts one, or drains.\n";
  return fmt::format("{} running.\n", workers == 1 ? "1 worker is" : to_text(workers) + " workers are");
}

std::string cause_text(const Value& group) {
  return group["pattern"] == ""
             ? to_text(group["summary"])
             : fmt::format("{} ({})", to_text(group["summary"]), to_text(group["pattern"]));
}

std::string sends_text(const Value& attempt) {
  if (attempt["sends"] != 0) return fmt::format("sent {}x", to_text(attempt["sends"]));
  return attempt["outcome"] == "failed" && attempt["wasInDoubt"] == false ? "not sent" : "sent or not";
}

std::string root_text(const Value& report) {
  const Value& root = report["root"];
  TextTable table{{"Scope", root["id"]}};
  table.add({"Name", fmt::format("{} ({})", printable(root["name"]), printable(root["kind"]))});
  table.add({"Namespace", root["namespace"]});
  table.add({"Status", root["status"]});
  if (!root["result"].is_null()) table.add({"Result", root["result"]});
  for (const Value& scope : report["scopes"].as_list()) {
    if (scope["whyRolledBack"].is_null()) continue;
    table.add({"Rollback",
               fmt::format("of {}, because {}", to_text(scope["name"]), to_text(scope["whyRolledBack"]))});
  }
  if (root["reason"] != "") table.add({"Attention", root["reason"]});
  if (!root["owner"].is_null()) table.add({"Owner", root["owner"]});
  if (!root["dueAt"].is_null()) table.add({"Next try", time_text(root["dueAt"])});
  if (!root["traceId"].is_null()) table.add({"Trace", root["traceId"]});
  if (root["pruned"].as_bool()) table.add({"Payloads", "expired"});
  return table.text();
}

std::string timeline_text(const List& events) {
  TextTable table{{"TIME", "WHAT", "EVENT", "DETAIL"}};
  for (const Value& event : events) {
    table.add(
        {time_text(event["at"]), indented(event["depth"], event["name"]), event["event"], event["detail"]});
  }
  return table.text();
}

/// What a person needs to ask the other side about it, and its payloads if they were asked for.
std::string receipt_details_text(const Value& receipt) {
  TextTable table{{"Receipt", receipt["id"]}};
  if (receipt["sendsExecutionKey"] != false) table.add({"Execution key", receipt["executionKey"]});
  if (receipt["sendsRecoveryKey"] != false) table.add({"Recovery key", receipt["recoveryKey"]});
  if (!receipt["undoReads"].as_list().empty()) table.add({"Its undo reads", joined(receipt["undoReads"])});
  for (const Value& attempt : receipt["attempts"].as_list()) {
    table.add(
        {"Attempt", fmt::format("{}: {}, {} by {}", to_text(attempt["phase"]), to_text(attempt["outcome"]),
                                sends_text(attempt), printable(attempt["owner"]))});
  }
  if (receipt["payloads"].is_map()) {
    for (const auto& [name, payload] : receipt["payloads"].as_map()) table.add({name, to_json(payload)});
  }
  return table.text();
}

std::string advice_text(const Value& advice, std::string_view command_suffix) {
  std::string text = fmt::format("{}: {}\n{}\nSettle it with:\n", printable(advice["subject"]),
                                 printable(advice["why"]), printable(advice["next"]));
  std::string_view separator;
  for (const Value& command : advice["commands"].as_list()) {
    text += fmt::format("{}  {}{}\n", separator, printable(command), printable(command_suffix));
    separator = "or:\n";
  }
  const auto needs_handlers = [](const Value& command) {
    return command.as_string().starts_with("ebb effects") &&
           command.as_string().find("--app") != std::string::npos;
  };
  if (std::ranges::any_of(advice["commands"].as_list(), needs_handlers))
    text +=
        "Without `--app PATH`, a running worker sends the undo: use that for a program that has no "
        "manifest.\n";
  return text;
}

/// Empty if nothing waits on any of the members.
std::string waiting_text(const List& members) {
  TextTable table{{"WAITING", "ACTION", "RESOURCE", "ON"}};
  bool has_any = false;
  for (const Value& member : members) {
    if (!member["waiting"].is_list()) continue;
    for (const Value& each : member["waiting"].as_list()) {
      table.add({each["receipt"], each["action"], joined(each["resources"]), member["subject"]});
      has_any = true;
    }
  }
  if (!has_any) return "";
  return "\nOnce the change that each of these waits on is settled or dismissed, a worker will undo it:\n" +
         table.text();
}

}  // namespace

std::string receipts_text(const List& receipts) {
  TextTable table{{"RECEIPT", "EFFECT", "OUTCOME", "UNDO", "RESOURCE"}};
  for (const Value& receipt : receipts) {
    table.add({receipt["id"], to_text(receipt["effectId"]) + "@" + to_text(receipt["effectVersion"]),
               receipt["outcome"], receipt["recovery"], resource_text(receipt["resource"])});
  }
  return table.text();
}

std::string scopes_text(const List& scopes) {
  if (scopes.empty()) return "No scopes.\n";
  TextTable table{{"SCOPE", "STARTED", "NAMESPACE", "NAME", "STATUS", "RESULT", "RESOURCE", "ATTENTION"}};
  for (const Value& scope : scopes) {
    table.add({scope["id"], time_text(scope["createdAt"]), scope["namespace"], scope["name"], scope["status"],
               scope["result"], joined(scope["resources"]), scope["reason"]});
  }
  return table.text();
}

std::string report_text(const Value& report, std::string_view command_suffix) {
  const List& receipts = report["receipts"].as_list();
  std::vector<std::string> parts{root_text(report)};
  if (!receipts.empty()) parts.push_back(receipts_text(receipts));
  if (!report["timeline"].as_list().empty()) parts.push_back(timeline_text(report["timeline"].as_list()));
  for (const Value& receipt : receipts) {
    const bool is_of_interest = report["type"] == "receipt" || !receipt["attention"].is_null();
    if (is_of_interest || receipt["payloads"].is_map()) parts.push_back(receipt_details_text(receipt));
  }
  for (const Value& advice : report["advice"].as_list()) parts.push_back(advice_text(advice, command_suffix));
  if (!report["advice"].as_list().empty()) parts.push_back(workers_text(report["workers"]));
  return fmt::format("{}", fmt::join(parts, "\n"));
}

std::string plan_text(const List& steps) {
  if (steps.empty()) return "There is nothing to undo.\n";
  TextTable table{{"UNIT", "EFFECT", "STATUS", "RESOURCE"}};
  for (const Value& step : steps) {
    table.add({step["unitId"],
               indented(step["depth"], step["effectId"].is_null() ? step["name"] : step["effectId"]),
               step["status"], resource_text(step["resource"])});
  }
  return table.text();
}

std::string units_text(const List& units) {
  if (units.empty()) return "There was nothing to undo.\n";
  TextTable table{{"UNIT", "EFFECT", "STATUS", "RESOURCE", "ERROR"}};
  for (const Value& unit : units) {
    table.add({unit["unitId"], joined(unit["effectIds"]), unit["status"], resource_text(unit["resource"]),
               unit["error"]["message"]});
  }
  return table.text();
}

std::string groups_text(const Value& totals) {
  const std::size_t scopes = totals["scopes"].as_uint();
  if (scopes == 0) return "Nothing wants attention. " + workers_text(totals["workers"]);
  TextTable table{{"GROUP", "COUNT", "NAMESPACE", "ACTION", "REMEDIES", "CAUSE"}};
  for (const Value& group : totals["groups"].as_list()) {
    table.add({group["id"], group["count"], group["namespace"], group["action"], joined(group["remedies"]),
               cause_text(group)});
  }
  return fmt::format("{}\n{} {} attention. {}", table.text(), counted_noun(scopes, "scope"),
                     scopes == 1 ? "wants" : "want", workers_text(totals["workers"]));
}

std::string preview_text(const Value& preview) {
  const Value& group = preview["group"];
  const List& members = preview["members"].as_list();
  TextTable table{{"SUBJECT", "STARTED", "RESOURCE", "DETAIL"}};
  for (const Value& member : members)
    table.add(
        {member["subject"], time_text(member["startedAt"]), joined(member["resources"]), member["detail"]});
  return fmt::format("{}{}\n{} of {}: {}\n{}", table.text(), waiting_text(members), members.size(),
                     printable(group[group["action"] == "" ? "namespace" : "action"]),
                     printable(cause_text(group)), workers_text(preview["workers"]));
}

std::string results_text(const List& members) {
  TextTable table{{"SUBJECT", "RESOURCE", "RESULT", "DETAIL"}};
  std::map<std::string, std::size_t> counts;
  for (const Value& member : members) {
    table.add({member["subject"], joined(member["resources"]), member["result"], member["message"]});
    ++counts[to_text(member["result"])];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [result, count] : counts) parts.push_back(fmt::format("{} {}", count, result));
  return fmt::format("{}\n{}.{}\n", table.text(), fmt::join(parts, ", "),
                     counts.contains("queued") ? " A worker sends what is queued." : "");
}

}  // namespace ebb::cli
