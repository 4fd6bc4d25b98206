#include "cli/effects_text.hpp"

#include <algorithm>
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

std::string root_text(const Value& root) {
  TextTable table{{"Scope", root["id"]}};
  table.add({"Name", fmt::format("{} ({})", printable(root["name"]), printable(root["kind"]))});
  table.add({"Namespace", root["namespace"]});
  table.add({"Status", root["status"]});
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
  table.add({"Execution key", receipt["executionKey"]});
  table.add({"Recovery key", receipt["recoveryKey"]});
  for (const Value& attempt : receipt["attempts"].as_list()) {
    table.add({"Attempt",
               fmt::format("{}: {}, sent {} by {}", to_text(attempt["phase"]), to_text(attempt["outcome"]),
                           attempt["sends"] == 0 ? "or not" : to_text(attempt["sends"]) + "x",
                           printable(attempt["owner"]))});
  }
  if (receipt["payloads"].is_map()) {
    for (const auto& [name, payload] : receipt["payloads"].as_map()) table.add({name, to_json(payload)});
  }
  return table.text();
}

std::string advice_text(const Value& advice, std::string_view command_suffix) {
  std::string text =
      fmt::format("{}: {}\nSettle it with:\n", printable(advice["subject"]), printable(advice["why"]));
  std::string_view separator;
  for (const Value& command : advice["commands"].as_list()) {
    text += fmt::format("{}  {}{}\n", separator, printable(command), printable(command_suffix));
    separator = "or:\n";
  }
  return text;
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
  TextTable table{{"SCOPE", "STARTED", "NAMESPACE", "NAME", "STATUS", "ATTENTION"}};
  for (const Value& scope : scopes) {
    table.add({scope["id"], time_text(scope["createdAt"]), scope["namespace"], scope["name"], scope["status"],
               scope["reason"]});
  }
  return table.text();
}

std::string report_text(const Value& report, std::string_view command_suffix) {
  const List& receipts = report["receipts"].as_list();
  std::vector<std::string> parts{root_text(report["root"])};
  if (!receipts.empty()) parts.push_back(receipts_text(receipts));
  if (!report["timeline"].as_list().empty()) parts.push_back(timeline_text(report["timeline"].as_list()));
  for (const Value& receipt : receipts) {
    const bool is_of_interest = report["type"] == "receipt" || !receipt["attention"].is_null();
    if (is_of_interest || receipt["payloads"].is_map()) parts.push_back(receipt_details_text(receipt));
  }
  for (const Value& advice : report["advice"].as_list()) parts.push_back(advice_text(advice, command_suffix));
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
    std::vector<std::string> effects;
    std::ranges::transform(unit["effectIds"].as_list(), std::back_inserter(effects), printable);
    table.add({unit["unitId"], fmt::format("{}", fmt::join(effects, ", ")), unit["status"],
               resource_text(unit["resource"]), unit["error"]["message"]});
  }
  return table.text();
}

}  // namespace ebb::cli
