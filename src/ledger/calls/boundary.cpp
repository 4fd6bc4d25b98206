#include "ledger/calls/boundary.hpp"

#include <variant>

#include <fmt/format.h>

#include "io/withdrawal.hpp"
#include "ledger/calls/keys.hpp"
#include "ledger/calls/queued.hpp"
#include "ledger/calls/retry.hpp"
#include "ledger/calls/send.hpp"
#include "ledger/calls/spans.hpp"
#include "ledger/calls/undo.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/plan.hpp"
#include "ledger/tree/storable.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

/// A scope's record is stored again with each of its changes.
constexpr std::size_t kFailureBytesKept = 400;

/// Handed back as a value and thrown only from the last frame: unwinding is most of what a rollback costs.
using Conclusion = std::variant<Value, std::exception_ptr>;

/// A change in hand is left to finish, so the last step can succeed although nobody waits for the result.
void throw_if_caller_has_withdrawn() {
  const CancellationToken& caller = InvokeContext::current().cancellation();
  if (io::is_withdrawn(caller)) caller.throw_if_cancelled();
}

/// Lives on its caller's stack, with the lock held except while it waits or runs the author's code.
class BoundaryCall {
 public:
  BoundaryCall(std::shared_ptr<Position> position, Lock& lock, bool has_key = false)
      : position_{std::move(position)},
        owned_{*position_->owned},
        scope_{*position_->scope},
        lock_{lock},
        has_key_{has_key} {}

  /// Runs the body, rolls back if that is due, and ends the scope. Throws only a suspension.
  void run(const Body& body) {
    if (has_key_ && !is_automatic()) return join(body);
    if (!recall_earlier_entry()) run_body(body);
    if (failure_ && position_->run) owned_.tree().keep(scope_, Slot::Failure, storable_error(failure_));
    if (failure_ && is_automatic() && !scope_.first_pass) roll_back();
    owned_.wait(lock_, [&] { return scope_.pending == 0 && !scope_.running_pass; });
    pass_ = scope_.first_pass;
    const bool is_recalled = position_->run ? !is_incomplete() : runs_once() && !scope_.is_rolled_back();
    if (!failure_ && is_recalled) owned_.tree().keep(scope_, Slot::Output, output_);
    close_scope(owned_, scope_);
  }

  /// What the caller gets, once the scope's end is durable or the tree is lost. Needs the lock.
  Conclusion conclude() const {
    if (owned_.loss()) throw_for_lost_tree();
    if (is_incomplete()) throw RollbackError{pass_->result, pass_->first_error, failure_};
    if (failure_) return failure_;
    return output_;
  }

  /// Needs the lock.
  void report_to_the_send_around(bool has_joined_its_scope) const {
    if (!InvokeContext::current().inside_change() || is_undone(scope_)) return;
    if (!effect_ids(scope_).empty() || !queued_within(scope_).empty())
      report_inner_change(has_joined_its_scope);
  }

  /// For a caller that goes on holding the tree. The conclusion comes first, since nothing that befalls the
  /// queued actions can change it.
  Conclusion conclude_and_send(const std::vector<Receipt*>& released) const {
    try {
      owned_.save(lock_);
    } catch (const Error&) {
      // ignored: conclude() reports the loss
    }
    Conclusion conclusion = conclude();
    send_released(owned_, lock_, released);
    return conclusion;
  }

 private:
  /// Only the last call to leave waits for what is under way, and closes the scope: another's work may be
  /// waiting for this call.
  void join(const Body& body) {
    if (!scope_.live) {
      owned_.tree().resume_names();
      if (scope_.status() == ScopeStatus::Closed) owned_.record(scope_, event::Reopened{});
      owned_.reassess();
    }
    ++scope_.joined;
    // A rollback that began before this call may be what has made it.
    const std::shared_ptr<Pass> earlier = scope_.running_pass;
    run_body(body);
    owned_.wait(lock_, [&] {
      return scope_.joined > 1 ||
             (scope_.pending == 0 && (!scope_.running_pass || scope_.running_pass == earlier));
    });
    if (--scope_.joined == 0) close_scope(owned_, scope_);
  }

  void run_body(const Body& body) {
    scope_.live = true;
    scope_.definitions_seen = owned_.core().definitions().generation();
    try {
      const Unlocked unlocked{lock_};
      const ContextScope inside{InvokeContext::current().with_boundary(position_)};
      output_ = body(*position_);
      if (is_automatic()) throw_if_caller_has_withdrawn();
      if (position_->run || runs_once())
        require_within_limits(output_, kMaxOutputBytes, "the boundary's output");
      if (runs_once() && !is_storable(output_)) {
        throw EffectError{"EFFECT_RECOVERY_NOT_DURABLE",
                          "a boundary with a key must return data that can be stored, for a repeat to get"};
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (failure_ && position_->run && position_->run->is_suspension(failure_)) {
      owned_.wait(lock_, [&] { return scope_.pending == 0; });
      scope_.live = false;
      std::rethrow_exception(failure_);
    }
  }

  void roll_back() {
    if (!scope_.is_rolled_back()) {
      ErrorSummary error = summarize(failure_);
      error.message.resize(cut_utf8(error.message, kFailureBytesKept).size());
      owned_.record(scope_, event::BodyFailed{std::move(error)});
    }
    Undo{owned_, lock_, Asker::Boundary, {}}.scope(scope_);
  }

  bool recall_earlier_entry() {
    const bool is_decided = scope_.progress().exited || (is_automatic() && scope_.is_rolled_back());
    if (!is_decided) return false;
    const bool is_tried_again = ended_before_retry(owned_.tree(), scope_) && !scope_.is_rolled_back();
    const std::optional<Value>& failure = scope_.payloads()[Slot::Failure];
    if (scope_.payloads()[Slot::Output] && !is_undone_since_it_ended()) {
      output_ = *scope_.payloads()[Slot::Output];
    } else if (failure && !failure->is_null() && !is_tried_again) {
      failure_ = restore_error(*failure);
    } else if (scope_.is_rolled_back()) {
      failure_ = std::make_exception_ptr(EffectError{
          "EFFECT_SCOPE_TERMINAL", fmt::format("scope {} cannot go on, because it is rolled back", id())});
    } else {
      // Closed with an output that no store can hold, or by a failure before a retry: its steps replay from
      // their own records.
      if (failure) owned_.tree().keep(scope_, Slot::Failure, nullptr);
      owned_.record(scope_, event::Reopened{});
      queue_again_what_was_dismissed(owned_, scope_);
      return false;
    }
    return true;
  }

  /// A rollback that the body asked for itself is part of its outcome. A later one voids that outcome.
  bool is_undone_since_it_ended() const {
    const ScopeProgress& record = scope_.progress();
    return record.exited && record.rollback_started && record.rollback_started->step > record.exited->step;
  }

  bool is_incomplete() const {
    if (!pass_ || !is_automatic()) return false;
    if (!pass_->result) return true;
    const bool must_complete = failure_ || scope_.identity().kind == ScopeKind::Required;
    return must_complete && pass_->result->status != RollbackStatus::Completed;
  }

  [[noreturn]] void throw_for_lost_tree() const {
    const std::exception_ptr& loss = owned_.loss();
    const Error error = Error::from(loss);
    if (!owned_.may_be_stored() && !error.in_doubt()) std::rethrow_exception(failure_ ? failure_ : loss);
    if (pass_ && is_automatic() && !error.in_doubt()) {
      throw RollbackError{std::nullopt, loss, failure_ == loss ? nullptr : failure_};
    }
    if (failure_ && (!is_automatic() || failure_ == loss)) std::rethrow_exception(failure_);
    throw OutcomeUnknownError{
        fmt::format("the end of scope {} could not be recorded: {}", id(), error.message()),
        Map{{"scope", to_value(ref_of(*position_))}}, failure_ ? failure_ : loss};
  }

  std::string id() const { return owned_.tree().id_of(scope_.identity().name); }
  bool is_automatic() const { return scope_.identity().is_automatic(); }
  bool runs_once() const { return has_key_ && is_automatic(); }

  std::shared_ptr<Position> position_;
  OwnedTree& owned_;
  Scope& scope_;
  Lock& lock_;
  bool has_key_;
  Value output_;
  std::exception_ptr failure_;
  std::shared_ptr<Pass> pass_;
};

Conclusion run_outermost(Core& core, const NewScope& wanted, const Body& body) {
  std::variant<Hold, Value> found = wanted.key ? follow_key(core, wanted) : core.begin(wanted);
  if (Value* kept = std::get_if<Value>(&found)) return std::move(*kept);
  Hold hold = std::get<Hold>(std::move(found));
  // The mutex is the tree's, so this must outlive the lock: the hold is released before it.
  const std::shared_ptr<OwnedTree> owned = hold->shared_from_this();
  Lock lock = owned->lock();
  BoundaryCall call{std::make_shared<Position>(Position{owned, &owned->tree().root()}), lock,
                    wanted.key != nullptr};
  call.run(body);
  call.report_to_the_send_around(false);
  if (const std::vector<Receipt*> released = released_by(owned->tree(), owned->tree().root());
      !released.empty())
    return call.conclude_and_send(released);
  {
    const Unlocked unlocked{lock};
    const Hold released = std::move(hold);
  }
  return call.conclude();
}

/// Passes over the scopes that retries have replaced. A successor is made only once the journal has
/// forgotten the steps of the one before it, so its existence is the proof of that.
std::string current_name(Position& outer, Lock& lock, const NewScope& wanted) {
  const Tree& tree = outer.owned->tree();
  std::string name = outer.next_name('s', wanted.label);
  while (const Scope* earlier = tree.run().retried > 0 ? tree.find(name).scope : nullptr) {
    std::string successor = successor_scope_name(name);
    if (!tree.find(successor).scope) {
      if (!is_replaced_by_retry(tree, *earlier)) break;
      if (!outer.inside_action) {
        const Unlocked unlocked{lock};
        outer.run->forget_steps_here();
      }
      outer.require_open(wanted.label.empty() ? "a boundary" : wanted.label);
    }
    name = std::move(successor);
  }
  return name;
}

Scope& enter_nested(Position& outer, Lock& lock, const NewScope& wanted) {
  OwnedTree& owned = *outer.owned;
  outer.require_open(wanted.label.empty() ? "a boundary" : wanted.label);
  if (outer.scope->depth() >= Tree::kMaxDepth) {
    throw EffectError{
        "EFFECT_LIMIT_EXCEEDED",
        fmt::format("boundaries nest deeper than {} levels; look for a recursion without an end",
                    Tree::kMaxDepth)};
  }
  std::string name = current_name(outer, lock, wanted);
  Scope* earlier = owned.tree().find(name).scope;
  if (!earlier) {
    return owned.tree().add({.name = std::move(name),
                             .label = storable_text(wanted.label, kMaxNameBytes),
                             .kind = wanted.kind,
                             .opened = owned.moment(),
                             .strict_order = wanted.strict_order},
                            outer.scope);
  }
  if (earlier->live)
    throw EffectError{"EFFECT_SCOPE_BUSY",
                      fmt::format("scope {} is already running", owned.tree().id_of(name))};
  return *earlier;
}

Conclusion run_nested(Position& outer, const NewScope& wanted, const Body& body) {
  OwnedTree& owned = *outer.owned;
  Lock lock = owned.lock();
  const Pending pending{owned, *outer.scope};
  Scope& scope = enter_nested(outer, lock, wanted);
  BoundaryCall call{outer.nested(scope, "", false), lock};
  call.run(body);
  if (outer.inside_action) call.report_to_the_send_around(true);
  return call.conclude_and_send(released_by(owned.tree(), scope));
}

Value run_nested_or_outermost(Core& core, const NewScope& wanted, const Body& body) {
  Position* outer = Position::of(InvokeContext::current());
  const bool nests = outer && &outer->owned->core() == &core;
  if (nests && wanted.key) {
    throw EffectError{"EFFECT_INVALID",
                      fmt::format("only an outermost scope can have a key, and this one is inside scope {}",
                                  ref_of(*outer).id)};
  }
  Conclusion conclusion = nests ? run_nested(*outer, wanted, body) : run_outermost(core, wanted, body);
  if (auto* failure = std::get_if<std::exception_ptr>(&conclusion))
    std::rethrow_exception(std::move(*failure));
  return std::get<Value>(std::move(conclusion));
}

}  // namespace

Value run_boundary(Core& core, const NewScope& wanted, const Body& body) {
  if (!telemetry::exports_spans()) return run_nested_or_outermost(core, wanted, body);
  return in_boundary_span(wanted, body,
                          [&](const Body& traced) { return run_nested_or_outermost(core, wanted, traced); });
}

ScopeRef ref_of(const Position& position) { return position.owned->tree().ref(*position.scope); }

}  // namespace ebb::ledger
