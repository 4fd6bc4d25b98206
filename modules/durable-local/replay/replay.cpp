// Decisions and steps: given back if an earlier execution recorded them, and otherwise made and recorded.
//
// An entry is `{value}` or `{error}`, a step's also has `target`, and its inputs have `calls`. A decision
// that holds secrets is `{value, withheld}`, with a gap in the place of each.
#include <algorithm>

#include <fmt/core.h>

#include "kernel/failure.hpp"
#include "modules/durable-local/journal/reading.hpp"
#include "modules/durable-local/replay/execution.hpp"
#include "modules/durable-local/replay/secrets.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

/// A call that recorded more than this inside it has that archived when it ends.
constexpr std::size_t kMostEntriesLeftInACall = 32;

Value encode_decision(const Value& value, std::string_view path, std::string_view callee) {
  Map entry{{"value", value}};
  if (!callee.empty()) entry.set("calls", callee);
  Value bytes = encode_for_journal(entry, path);
  if (!holds_secret(bytes.as_bytes())) return bytes;
  entry.set("value", withhold_secrets(value));
  entry.set("withheld", true);
  return encode_for_journal(entry, path);
}

/// The step that `attempt` is an attempt at.
std::string step_of(std::string_view attempt) {
  return std::string{last_label(attempt).starts_with("~retry") ? attempt.substr(0, attempt.rfind('/'))
                                                               : attempt};
}

}  // namespace

std::optional<Value> Execution::read_entry(const std::string& path) {
  throw_if_halted();
  const Value* bytes = transcript_.visit(path);
  try {
    return bytes ? std::optional{decode_from_journal(*bytes)} : std::nullopt;
  } catch (const Error& error) {
    halt(held(fmt::format("{}, at {}", error.message(), path)));
  }
}

Value Execution::outcome_of(const Value& entry) {
  if (entry["error"].is_null()) return entry["value"];
  const Error error = restore_error(entry["error"]);
  suspects_.clear(error);
  throw Error{error};
}

std::optional<Value> Execution::recorded(const std::string& path) {
  const std::optional<Value> entry = read_entry(path);
  return entry ? std::optional{outcome_of(*entry)} : std::nullopt;
}

bool Execution::note(const std::string& path, const Value& value, std::span<const kernel::Passed> passed) {
  // What a transaction has recorded is not there for another connection to archive.
  if (halted_ || (!passed.empty() && is_in_joined_transaction())) return false;
  Value bytes;
  try {
    bytes = encode_for_journal(Map{{"value", value}}, path);
  } catch (const Error&) {
    return false;
  }
  if (holds_secret(bytes.as_bytes())) return false;
  transcript_.remove(path);
  for (const kernel::Passed& each : passed) transcript_.archive(each);
  record(path, std::move(bytes));
  return true;
}

bool Execution::has_entries_inside(const std::string& path) const {
  return !entries_inside(history(), path).empty();
}

bool Execution::has_unreached_inside(const std::string& path) const {
  return transcript_.first_unreached(path).has_value();
}

bool Execution::has_progress(const kernel::JournalPlace& place) const {
  const auto is_step_or_wait = [&](const auto& entry) {
    const std::string_view rest = std::string_view{entry.first}.substr(place.path.size() + 1);
    return rest.find('/') != std::string_view::npos || rest == "terms" || rest == "wakeAt";
  };
  return history().contains(place.path) ||
         std::ranges::any_of(entries_inside(history(), place.path), is_step_or_wait);
}

bool Execution::is_under_way(const kernel::JournalPlace& place) const {
  if (place.collapsed) return false;
  const bool only_time_is_up = !is_cancelled_ && !place.on_calls.is_abandoned;
  return has_progress(place) ||
         (resumes_an_action_ && only_time_is_up && transcript_.was_loaded(step_of(place.path) + "/inputs"));
}

// Within a branch, entries are written in order. So when the replay comes to something new, it must have
// reached them all. One that it has not belongs to a step that the manifest no longer has there.
void Execution::require_no_strays(std::string_view branch, std::string_view reached) {
  const auto stray = is_overridden_ ? std::nullopt : transcript_.first_unreached(branch, reached);
  if (!stray) return;
  halt_for_misfit(fmt::format("it has a record of {}, but the steps go on to {} without it", *stray,
                              reached.empty() ? "their end" : reached));
}

Value Execution::decide(const kernel::JournalPlace& place, const std::string& path, const Work& compute,
                        std::string_view callee) {
  if (const std::optional<Value> entry = read_entry(path)) {
    return (*entry)["withheld"] == true ? restore_secrets((*entry)["value"], compute()) : outcome_of(*entry);
  }
  if (place.is_cut_short_unrecorded()) return compute();
  // A retried run computes a step's inputs anew, and keeps that step's earlier attempts.
  if (!place.collapsed) require_no_strays(place.branch(), callee.empty() ? path : place.path);
  Value value;
  Value bytes;
  try {
    if (std::optional<Error> interruption = place.interruption()) throw *std::move(interruption);
    value = compute();
    bytes = encode_decision(value, path, callee);
  } catch (const Error& error) {
    if (halts_for(error)) throw_if_halted();
    record_failure(path, {}, error);
    throw;
  }
  record(path, std::move(bytes));
  return value;
}

Value Execution::step(const kernel::JournalPlace& place, std::string_view target, const Work& execute) {
  if (const std::optional<Value> entry = read_entry(place.path)) {
    if ((*entry)["target"] != target && !is_overridden_) {
      halt_for_misfit(fmt::format("it called {} at {}, where the steps now call {}",
                                  to_text((*entry)["target"]), place.path, target));
    }
    transcript_.visit_inside(place.path);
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
  const std::uint64_t visits_before = visits();
  Value outcome;
  Value bytes;
  try {
    outcome = execute();
    bytes = encode_for_journal(Map{{"target", target}, {"value", outcome}}, place.path);
  } catch (...) {
    const Error error = Error::from(std::current_exception());
    if (kernel::is_suspension(error)) throw;
    // To hold the run would be to make that call again each time that the run is tried.
    if (place.has_been_answered && !has_progress(place)) suspects_.clear(error);
    if (halts_for(error)) forget_refused_inputs(place);
    throw_if_halted();  // a shutdown is no failure of the step
    transcript_.visit_inside(place.path);
    abandon_waits(place.path);
    if (place.is_cut_short_unrecorded()) throw;
    const bool is_cut_short = error.code() == kCancelledCode && !kernel::is_interruption(error) &&
                              InvokeContext::current().cancellation().is_cancelled();
    const std::optional<Error> interruption = is_cut_short ? place.interruption() : std::nullopt;
    Map entry{{"target", target}};
    if (place.has_been_answered) entry.set("answered", true);
    if (!interruption) {
      record_failure(place.path, std::move(entry), error);
      throw;
    }
    const Error interrupted{
        interruption->code(),
        interruption->message(),
        {.data = interruption->data(), .cause = std::current_exception(), .in_doubt = error.in_doubt()}};
    record_failure(place.path, std::move(entry), interrupted);
    throw Error{interrupted};
  }
  if (const kernel::Wait* swallowed = parking_.first_inside(place.path)) {
    const Error error{"ERR_DURABLE_SUSPENSION_SWALLOWED",
                      fmt::format("'{}' parked at {}, but {} caught that and returned", swallowed->resource,
                                  swallowed->path, target)};
    site_.log.error("a durable run was stopped", error, {{"run", run_.id}});
    halt(ended(status::kFailed, "error", store_error(error)));
  }
  // A call with steps of its own may have hidden the halt. Any other has only met a sibling's.
  if (halted_ && has_progress(place)) throw_if_halted();
  if (visits() - visits_before > kMostEntriesLeftInACall && !is_in_joined_transaction())
    transcript_.archive({place.path, visits_before});
  transcript_.visit_inside(place.path);
  abandon_waits(place.path);
  record(place.path, std::move(bytes));
  if (halted_) throw_if_halted();
  return outcome;
}

// A call that has begun nothing is no step in hand, so other steps may give it other inputs. Inputs that an
// earlier execution recorded may have been sent.
void Execution::forget_refused_inputs(const kernel::JournalPlace& place) {
  const std::string inputs = place.path + "/inputs";
  const auto is_of_the_step = [&](const auto& entry) {
    return entry.first == inputs || entry.first == place.path + "/when" || is_deadline_note(entry.first);
  };
  if (transcript_.was_loaded(inputs) || was_collapsed(history(), place.path)) return;
  if (std::ranges::all_of(entries_inside(history(), place.path), is_of_the_step)) transcript_.remove(inputs);
}

void Execution::forget_steps_here() {
  const std::string& path = kernel::JournalPlace::current()->path;
  transcript_.archive_unvisited_inside(path);
  abandon_waits(path);
  flush();
}

InvokeContext Execution::enter_step(const kernel::JournalPlace& place) {
  // Each attempt has a path of its own, but a finished call that a retry repeats must not find its receipt.
  const auto repeats = repeats_.find(place.path);
  return ledger::DurableRun::at_step(InvokeContext::current(), place.path,
                                     repeats == repeats_.end() ? 0 : repeats->second);
}

// Each body inside such a region asks again, but the region is reported once.
bool Execution::begins_per_step_region(std::string_view path) {
  for (std::size_t end = path.find('/'); end != std::string_view::npos; end = path.find('/', end + 1)) {
    if (per_step_regions_.contains(path.substr(0, end))) return false;
  }
  return per_step_regions_.emplace(path).second;
}

// A region is noted before anything inside it is recorded. So steps with no such note come from an Ebb that
// did not open the zones of templates and heirs, and to collapse them now would be to repeat them. An
// override may have put another body there.
bool Execution::was_begun_step_by_step(const std::string& path) {
  if (is_overridden_ || was_collapsed(history(), path)) return false;
  const bool has_checkpoint = history().contains(path + "/~turn") || history().contains(path + "/~done");
  if (has_checkpoint || has_unreached_inside(path)) begun_step_by_step_.insert(path);
  return begun_step_by_step_.contains(path);
}

bool Execution::collapses(const kernel::JournalPlace& place) {
  for (const auto& [zone, attributes] : InvokeContext::current().zone_attributes()) {
    const std::string_view attribute = attributes.contains("idempotent") ? "idempotent" : "atomic";
    const Value* reason = attributes.find(attribute);
    if (!reason) continue;
    const bool per_step = attribute == "atomic" && store_.tables().database().can_join(*zone);
    if (per_step && !begins_per_step_region(place.path)) continue;
    if (!per_step && was_begun_step_by_step(place.path)) return false;
    Map mode{{"durable.run", run_.id},
             {"durable.zone", zone->kind},
             {"durable.zone.attribute", attribute},
             {"durable.zone.mode", per_step ? "perStep" : "collapsed"}};
    if (per_step) mode.set("durable.zone.attestation", "writesInside");
    site_.log.log(LogLevel::Info, "durable.zone.mode", mode);
    if (per_step) continue;
    if (std::string path = std::string{kCollapsedPath} + place.path; !history().contains(path)) {
      const Map entry{{"value", fmt::format("{} ({}): {}", zone->kind, attribute, reason->as_string())}};
      transcript_.unwritten().entries.push_back(
          transcript_.add(std::move(path), encode_for_journal(entry, place.path), time().now));
    }
    return true;
  }
  return false;
}

bool Execution::is_in_joined_transaction() const {
  return std::ranges::any_of(InvokeContext::current().zones(), [&](const ZoneEntry* zone) {
    return store_.tables().database().can_join(*zone);
  });
}

void Execution::record(const std::string& path, Value bytes) {
  Entry entry = transcript_.add(path, std::move(bytes), time().now);
  if (!is_in_joined_transaction()) return transcript_.unwritten().entries.push_back(std::move(entry));
  try {
    check_claim(store_.runs().append_in_transaction(run_, entry));
  } catch (const Error& error) {
    halt_to_be_resumed(error);
  }
}

void Execution::record_failure(const std::string& path, Map entry, const Error& error) {
  entry.set("error", store_error(error));
  Entry failure = transcript_.add(path, encode_for_journal(entry, path, kMaxEncodedBytes), time().now);
  if (!is_in_joined_transaction()) return transcript_.unwritten().entries.push_back(std::move(failure));
  try {
    store_.runs().append_in_transaction(run_, failure);
  } catch (const Error&) {
    // ignored: the failure has aborted the transaction, so the entries before this one go too
  }
}

}  // namespace ebb::modules::durable_local
