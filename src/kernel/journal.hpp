// The step engine's side of a durable run. Replay runs the same steps again, and takes each decision and
// each step's outcome from the journal, by a path that follows from the manifest and the decisions before it:
//
//   steps/check/if    steps/check/then/charge    steps/poll/do[3]/fetch    steps/each/items/7/send
//
// What is not a step or one of its decisions is marked, as no name can be: steps/pay/~backoff,
// steps/pay/~retry, steps/pay/~deadline.
//
// A run is stopped in the same way as it is resumed. When it is cancelled or a deadline has passed, it
// replays as far as it had come, and the first new thing there is an *interruption*: a failure that no
// `catch` handles, but that runs each `finally` and rolls back each boundary on its way out.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ebb/context.hpp"
#include "ebb/error.hpp"

namespace ebb::kernel {

using WallTime = std::chrono::sys_time<std::chrono::milliseconds>;
WallTime wall_clock();

/// A reading of a journal's clock, which goes on as before when the wall clock steps back.
struct JournalTime {
  WallTime now;
  /// How far such steps have left it ahead of the wall clock.
  std::chrono::milliseconds ahead{};
};

class JournalPlace;

/// What a parked run waits for: a time, a delivery or the earlier of the two.
struct Wait {
  std::string path;
  std::string resource;
  /// By the journal's clock.
  std::optional<WallTime> until{};
  /// Of a delivery: its address, and the path that its value will have.
  std::string token{};
  std::string delivery_path{};
};

/// The entries inside a path that an execution visited between two readings of Journal::visits().
struct Passed {
  std::string inside;
  std::uint64_t after = 0;
  std::uint64_t until = std::numeric_limits<std::uint64_t>::max();
};

/// One execution of a run in this process. When it cannot go on, any method throws a suspension.
class Journal {
 public:
  using Work = std::function<Value()>;
  virtual ~Journal() = default;

  /// What `compute` gave, or threw, the first time. It must change nothing outside. Only a step's inputs have
  /// a `callee`.
  virtual Value decide(const JournalPlace& place, const std::string& path, const Work& compute,
                       std::string_view callee) = 0;
  /// The same for a call of `target`. All that was recorded before is durable when `execute` starts.
  virtual Value step(const JournalPlace& place, std::string_view target, const Work& execute) = 0;
  /// The value recorded at `path`, if there is one.
  virtual std::optional<Value> recorded(const std::string& path) = 0;
  /// Records a value that a replay need not read, in place of any at `path`, and takes what is `passed` out
  /// of later replays. False, and nothing changes, if the value is unfit to be stored now.
  virtual bool note(const std::string& path, const Value& value, std::span<const Passed> passed) = 0;
  /// Counts each entry that is read or recorded.
  virtual std::uint64_t visits() const = 0;
  virtual bool has_entries_inside(const std::string& path) const = 0;
  virtual bool has_unreached_inside(const std::string& path) const = 0;
  /// True if the step's call has ended, or has recorded a step or a wait of its own.
  virtual bool has_progress(const JournalPlace& place) const = 0;
  /// True if the step's call has begun something that only a replay of it can bring to an end.
  virtual bool is_under_way(const JournalPlace& place) const = 0;
  /// True if the last execution was cut short with an action in hand, which this one must settle.
  virtual bool resumes_an_action() const = 0;

  /// True if the current zones make a region that is repeated whole, and so needs no entries inside it.
  virtual bool collapses(const JournalPlace& place) = 0;
  /// The current context, for the call of a step at `place`.
  virtual InvokeContext enter_step(const JournalPlace& place) = 0;
  virtual void flush() = 0;

  /// Throws if the current zones forbid `resource` to park the run.
  virtual void require_leave_to_park(std::string_view resource) const = 0;
  [[noreturn]] virtual void park(Wait wait) = 0;
  /// Returns when a wait inside `path` may have ended. Throws if `stop` is cancelled.
  virtual void watch_waits(const std::string& path, const CancellationToken& stop) = 0;
  /// True if a wait inside `path` has ended. The caller must then replay that path.
  virtual bool wake(const std::string& path) = 0;
  /// Gives up the waits inside `path`, so that nothing is delivered to them.
  virtual void abandon_waits(const std::string& path) = 0;

  virtual void throw_if_halted() = 0;
  virtual bool is_cancelled() const = 0;
  /// Cancelled when this process stops.
  virtual const CancellationToken& shutdown() const = 0;
  virtual JournalTime time() const = 0;
};

/// What interrupts the work at a place.
struct Limits {
  /// The nearest of the `timeout`s around it, by the journal's clock.
  std::optional<WallTime> deadline{};
  /// It is in an item of a fan-out, and another item has failed.
  bool is_abandoned = false;
  bool heeds_cancellation = true;
};

/// Where a call is in its run. It rides the InvokeContext, and belongs to one fiber.
class JournalPlace {
 public:
  /// The context of a run's body.
  static InvokeContext begin(Journal& journal, const InvokeContext& context);
  /// Null outside a durable run, and inside a change, whose record is its receipt.
  static JournalPlace* current();

  JournalPlace(Journal& journal, std::string path) : journal{journal}, path{std::move(path)} {}

  /// The path of the next thing called `label` here. The second is `label[1]`.
  std::string next(std::string_view label);
  /// Recorded even in a collapsed region.
  Value pin(std::string_view label, const Journal::Work& compute);
  /// Returns if its time is over, and otherwise parks the run. Throws an interruption, or the journal's
  /// refusal to park.
  void wait(Wait wait);

  /// Why nothing new may be decided or called here, if so.
  std::optional<Error> interruption() const;
  /// True if the current context is cancelled for a reason that a replay would not see, as by a lost lease.
  /// Nothing is recorded then, up to the step that the cancellation came from.
  bool is_cut_short_unrecorded() const;
  /// Before a step's call: throws the interruption, unless the call is under way.
  void admit_call() const;
  /// Before a `try`: the same, so that its `finally` runs only if it had begun.
  void admit_block();

  std::string_view branch() const { return std::string_view{path}.substr(0, branch_length); }

  Journal& journal;
  std::string path;
  /// How much of `path` names the concurrent branch that this is in. Within one, entries come in order.
  std::size_t branch_length = 0;
  bool collapsed = false;
  /// Inside the call of another step.
  bool nested = false;
  /// See note_call_was_answered().
  bool has_been_answered = false;
  /// A `finally` lifts the limits on calls, but not those on waits.
  Limits on_calls;
  Limits on_waits;
  /// How often next() has been given each label.
  std::map<std::string, int, std::less<>> occurrences;
};

/// Moves the current context to a place further in, until the end of the block. Outside a run it does
/// nothing.
class [[nodiscard]] JournalSegment {
 public:
  /// A step, a branch or a turn.
  explicit JournalSegment(std::string_view label);
  /// One of several items that may run at once.
  explicit JournalSegment(std::int64_t item);
  /// The start of a body (a list of steps, a loop or a fan-out), where a region may collapse.
  JournalSegment();

 private:
  JournalPlace& enter(const JournalPlace& outer, std::string path);

  std::optional<ContextScope> scope_;
};

/// `compute()`, which a durable run records under `label` and gives back on replay.
template <class Compute>
Value decide(std::string_view label, const Compute& compute) {
  JournalPlace* place = JournalPlace::current();
  return place && !place->collapsed ? place->pin(label, compute) : Value{compute()};
}

/// The same for the inputs of a step that calls `callee`.
Value decide_inputs(std::string_view callee, const Journal::Work& compute);

struct Pinned {
  Value value;
  /// An earlier execution made it, and may have acted on it.
  bool is_replayed = false;
};

/// For a name that is about to be used outside the run, such as the holder of a claim: `compute()`, which in
/// a durable run is on disk when this returns, and the same on each replay.
Pinned pin_durably(std::string_view label, const Journal::Work& compute);

/// Call it once a call has had its answer, if making a result of that can still fail.
void note_call_was_answered();

/// Call it before handling a failure. If the durable run is being stopped, the failure may be only the echo
/// of that, and this throws a suspension.
void throw_if_run_is_halted();

/// Call it before keeping work that a cancelled run should undo. Throws an interruption.
void throw_if_run_is_cancelled();

/// One attempt at the call of the step whose segment is current.
Value journaled_call(std::string_view target, const Journal::Work& execute);

/// The wait between two attempts, whose end is recorded. If `may_park`, the run parks for it.
/// Returns false if it was cancelled.
bool journaled_backoff(std::string_view step, std::chrono::milliseconds delay, bool may_park);

}  // namespace ebb::kernel
