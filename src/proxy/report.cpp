#include "proxy/report.hpp"

#include <fmt/format.h>

#include "proxy/results.hpp"
#include "value/text.hpp"

namespace ebb::proxy {
namespace {

/// A model's attention is dear, and the data has them all.
constexpr std::size_t kMostLinesOfAStatus = 100;
constexpr std::size_t kMostResourcesInALine = 5;
constexpr std::size_t kLongestArguments = 200;

std::string time_text(ledger::Time time) {
  return format_time(std::chrono::floor<std::chrono::seconds>(time));
}

/// Quoted, so that no name can pass for a line of the report.
std::string subject_of(const Change& change) {
  if (change.resources.empty()) {
    const Value& arguments = change.payloads["inputs"];
    if (arguments.is_null()) return "";
    const std::string text = to_json(arguments);
    return fmt::format(" {}{}", cut_utf8(text, kLongestArguments),
                       text.size() > kLongestArguments ? "..." : "");
  }
  std::string text;
  for (std::size_t index = 0; index < change.resources.size(); ++index) {
    if (index == kMostResourcesInALine)
      return fmt::format("{} and {} more", text, change.resources.size() - index);
    text += fmt::format("{} {}", index > 0 ? "," : "", to_json(change.resources[index].id));
  }
  return text;
}

std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' '; }, ' ');
  return text;
}

std::string line_of(const Change& change) {
  std::string line = fmt::format("{}: {}{} at {}", to_string(change.status), change.tool, subject_of(change),
                                 time_text(change.at));
  if (!change.reason.empty()) line += fmt::format(": {} (scope {})", change.reason, change.scope);
  return on_one_line(std::move(line));
}

}  // namespace

void Report::add(const Change& change) {
  List resources;
  for (const ledger::ResourceName& resource : change.resources)
    resources.push_back(Map{{"type", resource.type}, {"id", resource.id}});
  Map row{{"tool", change.tool},
          {"status", to_string(change.status)},
          {"resources", std::move(resources)},
          {"at", time_text(change.at)},
          {"scope", change.scope},
          {"receipt", change.receipt_id()}};
  if (!change.reason.empty()) row.set("reason", change.reason);
  changes_.push_back(std::move(row));

  if (++counts_[change.status] > kMostLinesOfAStatus) {
    ++lines_left_out_;
  } else {
    lines_ += "\n- " + line_of(change);
  }
}

void Report::add(const Checkpoint& checkpoint) {
  checkpoints_.push_back(
      Map{{"name", checkpoint.name}, {"at", time_text(checkpoint.at)}, {"scope", checkpoint.scope}});
  lines_ += fmt::format("\nCheckpoint {} at {}", to_json(checkpoint.name), time_text(checkpoint.at));
}

std::string Report::tally() const {
  std::vector<std::string> parts;
  parts.reserve(counts_.size());
  for (const auto& [status, count] : counts_) parts.push_back(fmt::format("{} {}", count, to_string(status)));
  return parts.empty() ? "no changes" : fmt::format("{}", fmt::join(parts, ", "));
}

Map Report::result(const std::string& headline, Map data, bool is_error,
                   const std::string& ledger_name) const {
  std::string text = headline + lines_;
  if (lines_left_out_ > 0) text += fmt::format("\nAnd {} more.", lines_left_out_);
  if (count(Status::Errored) > 0)
    text += "\nEbb undoes nothing of a call that errored, though the tool may have done part of its work.";
  if (count(Status::Refused) + count(Status::Unknown) > 0) {
    text += fmt::format(
        "\nWhat is refused or unknown is for a person to decide, so tell the user. With --ledger {}, "
        "`ebb effects show SCOPE` says how to settle or dismiss it, and "
        "`ebb effects rollback SCOPE --force --reason WHY` forces an undo.",
        to_json(ledger_name));
  }
  data.set("changes", changes_);
  if (!checkpoints_.empty()) data.set("checkpoints", checkpoints_);
  Map result = text_result(text, is_error);
  result.set("structuredContent", std::move(data));
  return result;
}

}  // namespace ebb::proxy
