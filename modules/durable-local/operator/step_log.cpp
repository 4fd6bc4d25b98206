#include "modules/durable-local/operator/step_log.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "modules/durable-local/journal/history.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

/// An entry, and what it says of its step.
struct StepEntry {
  enum class Role : std::uint8_t { Inputs, Outcome, Decision };

  std::int64_t at;
  std::string_view step;
  Role role;
  std::string_view label;
  Value fields;

  bool operator<(const StepEntry& other) const {
    return std::tie(at, step, role, label) < std::tie(other.at, other.step, other.role, other.label);
  }
};

std::string_view path_around(std::string_view path) { return path.substr(0, path.rfind('/')); }

std::string_view step_of_attempt(std::string_view path) {
  return last_label(path).starts_with("~retry") ? path_around(path) : path;
}

StepEntry read_step_entry(const Entry& entry) {
  const std::string_view label = last_label(entry.path);
  Value fields;
  try {
    fields = decode_from_journal(entry.bytes);
  } catch (const Error& damage) {
    return {entry.at, entry.path, StepEntry::Role::Outcome, label, Map{{"error", store_error(damage)}}};
  }
  if (!fields["target"].is_null())
    return {entry.at, step_of_attempt(entry.path), StepEntry::Role::Outcome, label, fields};
  const auto role = label == "inputs" ? StepEntry::Role::Inputs : StepEntry::Role::Decision;
  return {entry.at, step_of_attempt(path_around(entry.path)), role, label, fields};
}

void end_step(LoggedStep& step, const StepEntry& entry) {
  step.ended_at = entry.at;
  if (!entry.fields["error"].is_null()) {
    step.error = entry.fields["error"];
  } else if (step.decision == "throw") {
    step.error = entry.fields["value"];
  } else {
    step.output = entry.fields["value"];
  }
}

class StepLog {
 public:
  void add(const StepEntry& entry) {
    switch (entry.role) {
      case StepEntry::Role::Inputs:
        return add_inputs(entry);
      case StepEntry::Role::Outcome:
        return add_outcome(entry);
      case StepEntry::Role::Decision:
        steps.push_back(
            {.path = std::string{entry.step}, .decision = std::string{entry.label}, .started_at = entry.at});
        return end_step(steps.back(), entry);
    }
  }

  std::vector<LoggedStep> steps;

 private:
  LoggedStep& begin_attempt(std::string_view path) {
    const auto [latest, is_first] = latest_attempts_.try_emplace(path, steps.size());
    const std::int64_t attempt = is_first ? 1 : steps[latest->second].attempt + 1;
    latest->second = steps.size();
    return steps.emplace_back(LoggedStep{.path = std::string{path}, .attempt = attempt});
  }

  void add_inputs(const StepEntry& entry) {
    LoggedStep& step = begin_attempt(entry.step);
    step.calls = text_or_empty(entry.fields["calls"]);
    step.started_at = entry.at;
    if (!entry.fields["error"].is_null()) return end_step(step, entry);
    step.inputs = entry.fields["value"];
  }

  // A step's own `retry` records no inputs, so such an attempt shows only when it has ended.
  void add_outcome(const StepEntry& entry) {
    const auto latest = latest_attempts_.find(entry.step);
    const bool has_begun = latest != latest_attempts_.end() && !steps[latest->second].has_ended();
    LoggedStep& step = has_begun ? steps[latest->second] : begin_attempt(entry.step);
    if (step.calls.empty()) step.calls = text_or_empty(entry.fields["target"]);
    end_step(step, entry);
  }

  std::map<std::string_view, std::size_t> latest_attempts_;
};

}  // namespace

std::vector<LoggedStep> log_steps(const std::vector<Entry>& entries) {
  std::vector<StepEntry> in_order;
  std::set<std::string_view> calls;
  for (const Entry& entry : entries) {
    if (!is_under(entry.path, "steps")) continue;
    const StepEntry& read = in_order.emplace_back(read_step_entry(entry));
    if (read.role != StepEntry::Role::Decision) calls.insert(read.step);
  }
  std::sort(in_order.begin(), in_order.end());

  StepLog log;
  for (const StepEntry& entry : in_order) {
    // Such as the terms of a wait, or a checkpoint.
    const bool is_bookkeeping = entry.role == StepEntry::Role::Decision &&
                                (calls.contains(entry.step) || entry.label.starts_with('~'));
    if (!is_bookkeeping) log.add(entry);
  }
  return std::move(log.steps);
}

}  // namespace ebb::modules::durable_local
