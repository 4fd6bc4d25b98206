// Each walk() follows what the kernel or the module Run does with that form, label for label.
#include "modules/durable-local/deploys/fit.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "ebb/config.hpp"
#include "kernel/failure.hpp"
#include "kernel/formula.hpp"
#include "kernel/retry.hpp"
#include "modules/durable-local/deploys/strays.hpp"
#include "modules/durable-local/journal/reading.hpp"
#include "modules/durable-local/journal/records.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

/// A JournalPlace without a journal.
struct WalkedPlace {
  std::string path;
  /// Of the step, the block or the body that is there.
  Prints prints{};
  std::map<std::string, std::int64_t, std::less<>> occurrences{};

  std::string next(std::string_view label) {
    return path + "/" + numbered_label(label, occurrences[std::string{label}]++);
  }
};

/// How a part of the walk ended.
struct Walked {
  enum class End : std::uint8_t {
    Finished,
    Failed,
    /// The history has no more to tell, or does not fit.
    Stopped
  };

  End end = End::Finished;
  /// Of a decision that finished, its value; of a failure, its error if that was recorded.
  Value value{};
  std::string failed_step{};

  static Walked stopped() { return {End::Stopped}; }
  static Walked failure(std::string step, Value error = {}) {
    return {End::Failed, std::move(error), std::move(step)};
  }
  static Walked from_entry(const Value& entry, const std::string& step) {
    return entry["error"].is_null() ? Walked{End::Finished, entry["value"]} : failure(step, entry["error"]);
  }

  bool finished() const { return end == End::Finished; }
  bool failed() const { return end == End::Failed; }
  /// Of a condition.
  bool holds() const { return finished() && kernel::is_truthy(value); }
};

bool would_retry(const Outline::Retry& retry, std::int64_t failures, const Value& stored) {
  const auto was_applied = [](const Value& cause) { return cause["data"][kernel::kAlreadyApplied] == true; };
  if (failures > retry.attempts || is_or_was_caused_by(stored, was_applied)) return false;
  const Error error = restore_error(stored);
  return kernel::RetryPolicy{}.may_retry(error) &&
         std::ranges::find(retry.non_retryable, kernel::visible_code(error)) == retry.non_retryable.end();
}

/// Walks one branch: the run's own steps, the inside of a call in hand, or one item of a fan-out. Entries
/// come in order there, so once the walk meets something that is not recorded, it must have reached them all.
class BranchWalk {
 public:
  struct Run {
    const Outline& outline;
    const History& history;
    Reuse reuse;
    Strays strays{history};
    std::optional<std::string> misfit{};
  };

  BranchWalk(Run& run, std::string branch) : run_{run}, branch_{std::move(branch)} {}

  template <class Form>
  void walk_to_end(const Form& form, WalkedPlace& place) {
    const Walked walked = walk(form, place);
    if (walked.end != Walked::End::Stopped) run_.misfit = run_.strays.at_end(branch_, walked.failed_step);
  }

 private:
  Walked stop(std::optional<std::string> misfit) {
    run_.misfit = std::move(misfit);
    return Walked::stopped();
  }

  Walked stop_at_decision(const WalkedPlace& place) {
    return stop(run_.strays.before_decision(branch_, place.path));
  }

  Walked stop_at_unknown(const WalkedPlace& place) {
    if (run_.strays.are_inside(branch_)) run_.reuse.unknown(place.path);
    return Walked::stopped();
  }

  /// Null if it is not recorded. `earlier` counts the decisions of that label that are written before it.
  const Recorded* reach_decision(std::string_view label, WalkedPlace& place, std::int64_t earlier = 0) {
    const Recorded* recorded = run_.strays.reach(place.next(label));
    if (recorded) run_.reuse.decision(place.prints, numbered_label(label, earlier), *recorded, place.path);
    return recorded;
  }

  Walked decide(std::string_view label, WalkedPlace& place, std::int64_t earlier = 0) {
    const Recorded* recorded = reach_decision(label, place, earlier);
    if (!recorded) return stop_at_decision(place);
    const Value entry = decode_from_journal(recorded->bytes);
    // Only evaluating a key that holds a secret tells which case it chose.
    if (label == "switch" && entry["withheld"] == true) return stop_at_unknown(place);
    return Walked::from_entry(entry, place.path);
  }

  Walked guard(bool has_when, WalkedPlace& place) {
    return has_when ? decide("when", place) : Walked{.value = true};
  }

  Walked walk(const Outline::Block& block, WalkedPlace& place) {
    const Prints steps = place.prints["steps"];
    std::map<std::string_view, std::int64_t> namesakes;
    for (const Outline::Step& step : block) {
      WalkedPlace inner{place.next(step.name), steps[numbered_label(step.name, namesakes[step.name]++)]};
      Walked walked = std::visit([&](const auto& form) { return walk(form, inner); }, step.form);
      if (!walked.finished()) return walked;
    }
    return {};
  }

  Walked walk_in(std::string_view label, const Outline::Block& block, WalkedPlace& place) {
    WalkedPlace inner{place.next(label), place.prints[label]};
    return walk(block, inner);
  }

  Walked walk(Outline::Unknown, const WalkedPlace& place) { return stop_at_unknown(place); }

  Walked walk(Outline::Compute, WalkedPlace& place) { return decide("value", place); }

  Walked walk(Outline::Throw, WalkedPlace& place) {
    const Walked decided = decide("throw", place);
    return decided.finished() ? Walked::failure(place.path) : decided;
  }

  Walked walk(const Outline::If& step, WalkedPlace& place) {
    for (std::size_t i = 0; i < step.branches.size(); ++i) {
      Walked condition = decide("if", place, static_cast<std::int64_t>(i));
      if (!condition.finished()) return condition;
      if (condition.holds())
        return walk_in(i == 0 ? "then" : fmt::format("elseif[{}]/then", i - 1), step.branches[i], place);
    }
    return walk_in("else", step.otherwise, place);
  }

  Walked walk(const Outline::Switch& step, WalkedPlace& place) {
    Walked key = decide("switch", place);
    if (!key.finished()) return key;
    if (const auto match = step.cases.find(to_text(key.value)); match != step.cases.end())
      return walk_in("cases/" + match->first, match->second, place);
    return step.fallback ? walk_in("default", *step.fallback, place) : Walked::failure(place.path);
  }

  Walked walk(const Outline::While& step, WalkedPlace& place) {
    const Prints body = run_.reuse.body_at(place.prints["do"]);
    skip_to_checkpoint(place, body);
    for (;;) {
      if (Walked condition = decide("while", place); !condition.holds()) return condition;
      WalkedPlace inner{place.next("do"), body};
      if (Walked turn = walk(step.turn, inner); !turn.finished()) return turn;
    }
  }

  /// Returns the turn that the loop at `place` goes on with.
  std::int64_t skip_to_checkpoint(WalkedPlace& place, const Prints& body) {
    const Recorded* recorded = run_.strays.reach(place.next("~turn"));
    if (!recorded) return 0;
    run_.reuse.results_of_steps(body, place.path);
    const Value checkpoint = decode_from_journal(recorded->bytes)["value"];
    place.occurrences.clear();
    for (const auto& [label, count] : checkpoint["occurrences"].as_map())
      place.occurrences.emplace(label.as_string(), count.as_int());
    return checkpoint["turn"].as_int();
  }

  Walked walk(const Outline::Try& step, WalkedPlace& place) {
    if (Walked permitted = guard(step.has_when, place); !permitted.holds()) return permitted;
    if (run_.history.contains(place.path + "/~start")) return decide("~start", place);
    Walked outcome = walk_in("try", step.body, place);
    if (outcome.failed() && step.handler && !is_stored_interruption(outcome.value))
      outcome = walk_in("catch", *step.handler, place);
    if (outcome.end == Walked::End::Stopped) return outcome;
    const Walked finally = walk_in("finally", step.finally, place);
    return finally.finished() ? outcome : finally;
  }

  Walked walk(const Outline::Call& step, WalkedPlace& place) {
    if (Walked permitted = guard(step.has_when, place); !permitted.holds()) return permitted;
    const Recorded* inputs = run_.strays.reach(place.next("inputs"));
    if (!inputs && !is_tried_again(place.path)) return stop_at_decision(place);

    const Prints callee = run_.reuse.body_at(place.prints["callee"]);
    WalkedPlace retry;
    for (std::int64_t attempts = 1;; ++attempts) {
      WalkedPlace& attempt = attempts == 1 ? place : retry;
      if (inputs && !run_.history.contains(attempt.path)) {
        if (Walked begun = check_inputs(*inputs, step.callee, place.path); !begun.finished()) return begun;
        run_.reuse.inputs_in_hand(place.prints, place.path);
      }
      Walked outcome = walk_attempt(step.callee, callee, attempt);
      if (outcome.end == Walked::End::Stopped) return outcome;
      if (outcome.finished() || !retries(step, attempts, outcome.value, place.path)) {
        run_.reuse.finished_call(place.prints, inputs, place.path);
        return outcome;
      }
      if (Walked backoff = decide("~backoff", place); !backoff.finished()) {
        if (inputs) run_.reuse.inputs_in_hand(place.prints, place.path);
        return backoff;
      }
      retry = {place.next("~retry")};
    }
  }

  bool retries(const Outline::Call& step, std::int64_t failures, const Value& error,
               const std::string& path) const {
    return step.retry ? would_retry(*step.retry, failures, error)
                      : run_.history.contains(path + "/" + numbered_label("~backoff", failures - 1));
  }

  /// A failed step loses its inputs, but not its earlier attempts or the pins that others know.
  bool is_tried_again(const std::string& step) const {
    return run_.history.contains(step) || std::ranges::any_of(kPinsThatOthersKnow, [&](std::string_view pin) {
             return run_.history.contains(fmt::format("{}/{}", step, pin));
           });
  }

  /// Of a step in hand.
  Walked check_inputs(const Recorded& inputs, const Outline::Callee& callee, const std::string& step) {
    const Value entry = decode_from_journal(inputs.bytes);
    const Value& calls = entry["calls"];
    if (calls.is_null() || calls == callee.calls || !entry["error"].is_null())
      return Walked::from_entry(entry, step);
    return stop(fmt::format("it is calling {} at {}, but the manifest calls {} there", to_text(calls), step,
                            callee.calls));
  }

  Walked walk_attempt(const Outline::Callee& callee, const Prints& prints, WalkedPlace& place) {
    const Recorded* recorded = run_.strays.reach(place.path);
    if (!recorded) return enter_call_in_hand(callee, prints, place);
    const Value entry = decode_from_journal(recorded->bytes);
    if (entry["target"] != callee.target) {
      return stop(fmt::format("it called {} at {}, but the manifest calls {} there", to_text(entry["target"]),
                              place.path, callee.target));
    }
    run_.strays.reach_inside(place.path);
    return Walked::from_entry(entry, place.path);
  }

  Walked enter_call_in_hand(const Outline::Callee& callee, const Prints& prints, WalkedPlace& place) {
    run_.misfit = run_.strays.before_entering(branch_, place.path);
    if (run_.misfit || entries_inside(run_.history, place.path).empty()) return Walked::stopped();
    run_.reuse.call_in_hand(prints, place.path);
    if (was_collapsed(run_.history, place.path)) {
      run_.reuse.results_of_steps(prints, place.path);
    } else if (callee.body) {
      place.prints = prints;
      BranchWalk{run_, place.path}.walk_to_end(run_.outline.bodies.at(*callee.body), place);
    }
    return Walked::stopped();
  }

  Walked walk(const Outline::Body& body, WalkedPlace& place) {
    for (const std::string& label : body.pins) {
      if (!reach_decision(label, place)) return stop_at_decision(place);
    }
    return std::visit([&](const auto& form) { return walk(form, place); }, body.form);
  }

  Walked walk(const Outline::Sequence& body, WalkedPlace& place) {
    for (const Outline::Callee& target : body.targets) {
      WalkedPlace inner{place.next("targets")};
      const Prints callee = run_.reuse.body_at(place.prints[last_label(inner.path)]);
      if (Walked walked = walk_attempt(target, callee, inner); !walked.finished()) return walked;
    }
    return walk(body.steps, place);
  }

  Walked walk(const Outline::Loop& body, WalkedPlace& place) {
    double limit = std::numeric_limits<double>::infinity();
    if (body.has_max_iterations) {
      Walked decided = decide("maxIterations", place);
      if (!decided.finished()) return decided;
      if (!decided.value.is_number()) return Walked::failure(place.path);
      limit = decided.value.as_double();
    }
    for (std::int64_t turn = skip_to_checkpoint(place, place.prints); static_cast<double>(turn) < limit;
         ++turn) {
      const std::size_t reached_before = run_.strays.reached();
      if (body.has_condition) {
        if (Walked condition = decide("condition", place); !condition.holds()) return condition;
      }
      if (Walked walked = walk(body.turn, place); !walked.finished()) return walked;
      // Turns that record nothing are all alike.
      if (run_.strays.reached() == reached_before) break;
    }
    return {};
  }

  Walked walk(const Outline::FanOut& body, WalkedPlace& place) {
    if (!reach_decision("collection", place)) return stop_at_decision(place);
    const std::string items = place.next("items");
    run_.misfit = run_.strays.before_entering(branch_, items);
    const auto entries = entries_inside(run_.history, items);
    for (auto entry = entries.begin(); entry != entries.end() && !run_.misfit;) {
      const std::size_t item_length = entry->first.find('/', items.size() + 1);
      if (item_length == std::string::npos) {
        run_.reuse.results_of_steps(place.prints, place.path);  // the note of the items that have finished
        ++entry;
        continue;
      }
      WalkedPlace item{entry->first.substr(0, item_length), place.prints};
      BranchWalk{run_, item.path}.walk_to_end(body.item, item);
      entry = entries_inside(run_.history, item.path).end();
    }
    return Walked::stopped();
  }

  Run& run_;
  std::string branch_;
};

}  // namespace

std::optional<std::string> misfit(const Outline& outline, const History& history,
                                  const Prints& fingerprints) {
  BranchWalk::Run run{outline, history, Reuse{fingerprints}};
  WalkedPlace place{"steps", run.reuse.workflow()};
  BranchWalk{run, place.path}.walk_to_end(outline.steps, place);
  return run.misfit ? run.misfit : run.reuse.difference();
}

}  // namespace ebb::modules::durable_local
