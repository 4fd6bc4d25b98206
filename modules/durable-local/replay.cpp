// Decisions and steps: given back if an earlier execution recorded them, and otherwise made and recorded.
//
// An entry is `{value}` or `{error}`, and a step's also has `target`. A decision that holds secrets is
// `{value, withheld}`, with a gap in the place of each.
#include <algorithm>

#include <fmt/core.h>

#include "kernel/failure.hpp"
#include "modules/durable-local/execution.hpp"
#include "modules/durable-local/secrets.hpp"

namespace ebb::modules::durable_local {
namespace {

bool is_under(std::string_view path, std::string_view outer) {
  return path.starts_with(outer) && (path.size() == outer.size() || path[outer.size()] == '/');
}

Value outcome_of(const Value& entry) {
  if (!entry["error"].is_null()) throw restore_error(entry["error"]);
  return entry["value"];
}

Value encode_decision(const Value& value, std::string_view path) {
  Value bytes = encode_for_journal(Map{{"value", value}}, path);
  if (!holds_secret(bytes.as_bytes())) return bytes;
  return encode_for_journal(Map{{"value", withhold_secrets(value)}, {"withheld", true}}, path);
}

}  // namespace

std::optional<Value> Execution::take_entry(const std::string& path) {
  throw_if_halted();
  const auto found = unreached_.extract(path);
  try {
    return found ? std::optional{decode_from_journal(found.mapped())} : std::nullopt;
  } catch (const Error& error) {
    fail(error.code(), fmt::format("{}, at {}", error.message(), path));
  }
}

std::optional<Value> Execution::recorded(const std::string& path) {
  const std::optional<Value> entry = take_entry(path);
  return entry ? std::optional{outcome_of(*entry)} : std::nullopt;
}

// What the call of a step recorded inside it. A step's retries are not inside its first attempt.
bool Execution::forget_entries_under(const std::string& path) {
  const std::size_t before = unreached_.size();
  const std::string inside = path + "/";
  for (auto next = unreached_.lower_bound(inside);
       next != unreached_.end() && next->first.starts_with(inside);) {
    next = std::string_view{next->first}.substr(inside.size()).starts_with('~') ? std::next(next)
                                                                                : unreached_.erase(next);
  }
  return unreached_.size() < before;
}

const kernel::Wait* Execution::wait_under(std::string_view path) const {
  const auto found =
      std::ranges::find_if(waits_, [&](const kernel::Wait& wait) { return is_under(wait.path, path); });
  return found == waits_.end() ? nullptr : &*found;
}

void Execution::abandon_waits(const std::string& path) {
  const auto is_inside = [&](const kernel::Wait& wait) { return is_under(wait.path, path); };
  std::erase_if(waits_, is_inside);
  std::erase_if(unwritten_.waits, is_inside);
  unwritten_.abandoned.push_back(path);
}

// An entry that the step did not reach this time may be that of a wait, which an earlier execution
// registered.
void Execution::close_step(const std::string& path) {
  if (forget_entries_under(path) || wait_under(path)) abandon_waits(path);
}

// Within a branch, entries are written in order. So when the replay comes to something new, it must have
// reached them all. One that it has not belongs to a step that the manifest no longer has there.
void Execution::require_no_strays(std::string_view branch, std::string_view reached) {
  if (overridden_) return;
  const std::string prefix = branch.empty() ? "" : std::string{branch} + "/";
  for (auto next = unreached_.lower_bound(prefix);
       next != unreached_.end() && next->first.starts_with(prefix); ++next) {
    if (is_under(next->first, reached)) continue;
    fail(kManifestChanged,
         fmt::format(
             "run '{}' has a record of {}, but the manifest goes on to {} without it: a step was renamed, "
             "moved, added or removed. Local.Resume goes on with it, with the steps as they are then",
             run_.id, next->first, reached));
  }
}

Value Execution::decide(const kernel::JournalPlace& place, const std::string& path, const Work& compute) {
  if (const std::optional<Value> entry = take_entry(path)) {
    return (*entry)["withheld"] == true ? restore_secrets((*entry)["value"], compute()) : outcome_of(*entry);
  }
  if (InvokeContext::current().cancellation().is_cancelled()) return compute();
  if (!place.collapsed) require_no_strays(place.branch(), path);
  Value value;
  Value bytes;
  try {
    value = compute();
    bytes = encode_decision(value, path);
  } catch (const Error& error) {
    record_failure(path, {}, error);
    throw;
  }
  record({path, std::move(bytes)});
  return value;
}

Value Execution::step(const kernel::JournalPlace& place, std::string_view target, const Work& execute) {
  if (const std::optional<Value> entry = take_entry(place.path)) {
    if ((*entry)["target"] != target && !overridden_) {
      fail(kEntryMismatch, fmt::format("run '{}' called {} at {}, where the manifest now calls {}", run_.id,
                                       (*entry)["target"].as_string(), place.path, target));
    }
    forget_entries_under(place.path);
    return outcome_of(*entry);
  }
  require_no_strays(place.branch(), place.path);
  // A step of the body itself shares its write with whatever comes next. What is around any other may act on
  // its outcome, or take long, before the journal hears from the run again.
  const bool write_at_once = place.nested;
  flush();
  try {
    Value outcome = call_and_record(place, target, execute);
    if (write_at_once) flush();
    return outcome;
  } catch (const Error& error) {
    if (write_at_once && !kernel::is_suspension(error)) flush();
    throw;
  }
}

Value Execution::call_and_record(const kernel::JournalPlace& place, std::string_view target,
                                 const Work& execute) {
  Value outcome;
  Value bytes;
  try {
    outcome = execute();
    bytes = encode_for_journal(Map{{"target", target}, {"value", outcome}}, place.path);
  } catch (...) {
    const Error error = Error::from(std::current_exception());
    if (kernel::is_suspension(error)) throw;
    // A shutdown is no failure of the step, and a timeout further out is that step's to record.
    throw_if_halted();
    close_step(place.path);
    if (!InvokeContext::current().cancellation().is_cancelled())
      record_failure(place.path, {{"target", target}}, error);
    throw;
  }
  if (const kernel::Wait* swallowed = wait_under(place.path)) {
    fail("ERR_DURABLE_SUSPENSION_SWALLOWED", fmt::format("'{}' parked at {}, but {} caught that and returned",
                                                         swallowed->resource, swallowed->path, target));
  }
  if (halted_) throw_if_halted();
  close_step(place.path);
  record({place.path, std::move(bytes)});
  return outcome;
}

InvokeContext Execution::enter_step(const kernel::JournalPlace& place) {
  // Each attempt has a path of its own.
  return ledger::DurableRun::at_step(InvokeContext::current(), place.path, 0);
}

bool Execution::is_in_joined_transaction() const {
  return std::ranges::any_of(InvokeContext::current().zones(),
                             [&](const ZoneEntry* zone) { return store_.can_join(*zone); });
}

void Execution::record(Entry entry) {
  if (!is_in_joined_transaction()) return unwritten_.entries.push_back(std::move(entry));
  try {
    check_claim(store_.append_in_transaction(run_, entry));
  } catch (const Error& error) {
    interrupt(error);
  }
}

void Execution::record_failure(const std::string& path, Map entry, const Error& error) {
  entry.set("error", store_error(error));
  Entry failure{path, encode_for_journal(entry, path, kMaxEncodedBytes)};
  if (!is_in_joined_transaction()) return unwritten_.entries.push_back(std::move(failure));
  try {
    store_.append_in_transaction(run_, failure);
  } catch (const Error&) {
    // ignored: the failure has aborted the transaction, so the entries before this one go too
  }
}

}  // namespace ebb::modules::durable_local
