#include "kernel/journal.hpp"

#include <fmt/core.h>

#include "context/reporting.hpp"
#include "ebb/error.hpp"
#include "io/fiber.hpp"
#include "kernel/failure.hpp"

namespace ebb::kernel {
namespace {

Error interrupted(std::string message, Value by) {
  return {std::string{kCancelledCode}, std::move(message), {.data = Map{{kInterruptedBy, std::move(by)}}}};
}

std::optional<Error> interruption_by(const Limits& limits, const Journal& journal) {
  if (limits.heeds_cancellation && journal.is_cancelled())
    return interrupted("the run was cancelled", "cancellation");
  if (limits.is_abandoned) return interrupted("another item has failed", "sibling");
  if (limits.deadline && *limits.deadline <= journal.time().now)
    return interrupted("the step timed out", limits.deadline->time_since_epoch().count());
  return std::nullopt;
}

[[noreturn]] void record_interruption(JournalPlace& place, const std::string& path, const Error& error) {
  place.journal.decide(place, path, [&]() -> Value { throw Error{error}; }, {});
  throw Error{error};
}

}  // namespace

WallTime wall_clock() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

InvokeContext JournalPlace::begin(Journal& journal, const InvokeContext& context) {
  return context.with_durable_run(std::make_shared<JournalPlace>(journal, "steps"));
}

JournalPlace* JournalPlace::current() {
  const InvokeContext& context = InvokeContext::current();
  auto* place = static_cast<JournalPlace*>(context.durable_run().get());
  return place && !context.inside_change() ? place : nullptr;
}

std::string JournalPlace::next(std::string_view label) {
  const int earlier = occurrences[std::string{label}]++;
  return earlier == 0 ? fmt::format("{}/{}", path, label) : fmt::format("{}/{}[{}]", path, label, earlier);
}

Value JournalPlace::pin(std::string_view label, const Journal::Work& compute) {
  return journal.decide(*this, next(label), compute, {});
}

void JournalPlace::wait(Wait wait) {
  const bool ends_in_time = wait.until && (!on_waits.deadline || wait.until <= on_waits.deadline);
  if (ends_in_time && *wait.until <= journal.time().now) return;
  if (const std::optional<Error> error = interruption_by(on_waits, journal)) {
    // Recorded where a delivery would be, so that only one of the two can happen.
    if (!wait.token.empty()) record_interruption(*this, wait.delivery_path, *error);
    throw Error{*error};
  }
  journal.require_leave_to_park(wait.resource);
  if (!ends_in_time) wait.until = on_waits.deadline;
  journal.park(std::move(wait));
}

std::optional<Error> JournalPlace::interruption() const { return interruption_by(on_calls, journal); }

bool JournalPlace::is_cut_short_unrecorded() const {
  const bool is_out_of_time = on_calls.deadline && *on_calls.deadline <= journal.time().now;
  return InvokeContext::current().cancellation().is_cancelled() && !is_out_of_time;
}

void JournalPlace::admit_call() const {
  const std::optional<Error> error = interruption();
  if (error && !journal.is_under_way(*this)) throw Error{*error};
}

void JournalPlace::admit_block() {
  const std::string start = path + "/~start";
  journal.recorded(start);
  const std::optional<Error> error = interruption();
  if (!error || journal.has_entries_inside(path)) return;
  if (collapsed) throw Error{*error};
  record_interruption(*this, start, *error);
}

JournalPlace& JournalSegment::enter(const JournalPlace& outer, std::string path) {
  auto inner = std::make_shared<JournalPlace>(outer.journal, std::move(path));
  inner->branch_length = outer.branch_length;
  inner->collapsed = outer.collapsed;
  inner->nested = outer.nested;
  inner->on_calls = outer.on_calls;
  inner->on_waits = outer.on_waits;
  scope_.emplace(InvokeContext::current().with_durable_run(inner));
  return *inner;
}

JournalSegment::JournalSegment(std::string_view label) {
  if (JournalPlace* outer = JournalPlace::current()) enter(*outer, outer->next(label));
}

JournalSegment::JournalSegment(std::int64_t item) {
  const JournalPlace* outer = JournalPlace::current();
  if (!outer) return;
  JournalPlace& inner = enter(*outer, fmt::format("{}/{}", outer->path, item));
  inner.branch_length = inner.path.size();
}

JournalSegment::JournalSegment() {
  JournalPlace* outer = JournalPlace::current();
  if (!outer || outer->collapsed || !outer->journal.collapses(*outer)) return;
  enter(*outer, outer->next("region")).collapsed = true;
}

Value decide_inputs(std::string_view callee, const Journal::Work& compute) {
  JournalPlace* place = JournalPlace::current();
  if (!place || place->collapsed) return compute();
  return place->journal.decide(*place, place->next("inputs"), compute, callee);
}

Pinned pin_durably(std::string_view label, const Journal::Work& compute) {
  JournalPlace* place = JournalPlace::current();
  if (!place) return {compute()};
  bool is_replayed = true;
  Value value = place->pin(label, [&] {
    is_replayed = false;
    return compute();
  });
  place->journal.flush();
  return {std::move(value), is_replayed};
}

void note_call_was_answered() {
  if (JournalPlace* place = JournalPlace::current()) place->has_been_answered = true;
}

void throw_if_run_is_halted() {
  if (JournalPlace* place = JournalPlace::current()) place->journal.throw_if_halted();
}

void throw_if_run_is_cancelled() {
  const JournalPlace* place = JournalPlace::current();
  if (!place) return;
  const Limits only_cancellation{.heeds_cancellation = place->on_calls.heeds_cancellation};
  if (const std::optional<Error> error = interruption_by(only_cancellation, place->journal))
    throw Error{*error};
}

Value journaled_call(std::string_view target, const Journal::Work& execute) {
  JournalPlace* place = JournalPlace::current();
  if (!place) return execute();
  const auto call = [&] {
    place->admit_call();
    const ContextScope scope{place->journal.enter_step(*place)};
    place->nested = true;
    return execute();
  };
  return place->collapsed ? call() : place->journal.step(*place, target, call);
}

bool journaled_backoff(std::string_view step, std::chrono::milliseconds delay, bool may_park) {
  if (JournalPlace* place = JournalPlace::current()) {
    const std::string path = place->next("~backoff");
    // A refusal comes before the record, so a replay is refused too. A backoff that is recorded had its
    // leave.
    if (may_park && !place->journal.recorded(path)) place->journal.require_leave_to_park(step);
    const Value pinned = place->journal.decide(
        *place, path, [&] { return (place->journal.time().now + delay).time_since_epoch().count(); }, {});
    const WallTime until{std::chrono::milliseconds{pinned.as_int()}};
    delay = until - place->journal.time().now;
    // An interruption is for the next attempt to record.
    if (delay.count() <= 0 || interruption_by(may_park ? place->on_waits : place->on_calls, place->journal))
      return true;
    if (may_park) place->wait({.path = place->path, .resource = std::string{step}, .until = until});
    place->journal.flush();
  }
  const RetryGate gate{InvokeContext::current()};
  return !io::wait_for_cancellation(gate.token(), io::after(delay));
}

}  // namespace ebb::kernel
