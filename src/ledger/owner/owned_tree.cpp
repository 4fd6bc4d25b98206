#include "ledger/owner/owned_tree.hpp"

#include <fmt/format.h>

#include "ledger/owner/core.hpp"
#include "ledger/rules/transitions.hpp"
#include "ledger/tree/attention.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {

OwnedTree::OwnedTree(Core& core, std::shared_ptr<Owner> owner, std::string id)
    : core_{core}, owner_{std::move(owner)}, id_{std::move(id)}, tree_{id_} {}

bool OwnedTree::may_send() const { return state_ != State::Lost && core_.lease().is_running(*owner_); }

void OwnedTree::check_lease() {
  if (may_send()) return;
  std::exception_ptr failure;
  try {
    if (!core_.lease().holds(*owner_)) failure = fenced_error();
  } catch (...) {
    failure = std::current_exception();
  }
  const Lock held = lock();
  if (failure) lose(failure);
  throw_if_lost();
}

Moment OwnedTree::moment() { return {core_.now(), tree_.next_step()}; }

Stamp OwnedTree::stamp() {
  const auto [earliest, latest] = core_.lease().store_time();
  return {{earliest, tree_.next_step()}, latest, owner_->id};
}

void OwnedTree::create(Origin origin, bool strict_order) {
  origin_ = std::move(origin);
  tree_
      .add({.label = origin_.name, .kind = origin_.kind, .opened = moment(), .strict_order = strict_order},
           nullptr)
      .live = true;
  log_ = Log::Unwritten;
  state_ = State::Owned;
}

void OwnedTree::adopt(const StoredTree& stored, std::optional<Tree> earlier) {
  if (earlier) {
    tree_ = std::move(*earlier);
    tree_.catch_up(stored);
  } else {
    tree_.read(stored);
  }
  saved_receipts_ = std::ssize(tree_.receipts());
  origin_ = stored.head.origin;
  written_summary_ = summary_ = stored.head.summary;
  state_ = State::Owned;
}

void OwnedTree::record(Scope& scope, const ScopeEvent& event) {
  tree_.apply(scope, event, stamp());
  save_soon();
}

void OwnedTree::record(Receipt& receipt, const ReceiptEvent& event) {
  tree_.apply(receipt, event, stamp());
  save_soon();
}

void OwnedTree::report_if_lost(const Receipt& receipt, std::shared_ptr<void> witness) {
  unsaved_outcomes_.push_back({&receipt, receipt.progress().latest().number, revision(), std::move(witness)});
}

void OwnedTree::record_intent(Lock& lock, Receipt& receipt, const ReceiptEvent& event) {
  tree_.apply(receipt, event, stamp());
  save(lock);
}

void OwnedTree::save(Lock& lock) {
  const std::int64_t wanted = revision();
  wait(lock, [&] { return !writing_ || is_saved(wanted); });
  if (!is_saved(wanted)) write_now(lock);
  if (saved_ < wanted) throw_if_lost();
}

void OwnedTree::save_soon() {
  if (queued_ > in_flight_) return;
  queued_ = revision();
  core_.queue_for_saving(shared_from_this(), queued_);
}

void OwnedTree::list_for_attention(Attention attention, std::string_view reason) {
  if (state_ == State::Lost) return;
  if (summary_.attention == 0) summary_.reason = storable_text(reason);
  summary_.attention |= attention;
  if (const Time now = core_.now(); !summary_.due_at || *summary_.due_at > now + kFirstBackoff) {
    summary_.due_at = now + kFirstBackoff;
    summary_.due_since = now;
  }
  core_.watch(id());
  ++summary_changes_;
  save_soon();
}

void OwnedTree::reassess() {
  if (state_ == State::Lost) return;
  summary_ = summary_of(tree_, core_.now());
  if (summary_.due_at) core_.watch(id());
  ++summary_changes_;
}

void OwnedTree::replace_lost_owner() {
  if ((summary_.attention & kOwnerLost) == 0) return;
  summary_.attention = (summary_.attention & ~kOwnerLost) | summary_of(tree_, core_.now()).attention;
}

bool OwnedTree::is_due() const {
  if (has_visitor || state_ != State::Owned || !summary_.due_at) return false;
  const Time now = core_.now();
  return *summary_.due_at <= now || summary_.due_since > now + kClockTolerance;
}

void OwnedTree::throw_if_lost() const {
  if (loss_) std::rethrow_exception(loss_);
}

void OwnedTree::lose(std::exception_ptr why, std::optional<Summary> summary) {
  if (state_.exchange(State::Lost) == State::Lost) return;
  loss_ = std::move(why);
  const Time now = core_.now();
  summary_ = std::move(summary).value_or(
      Summary{.attention = summary_.attention | kOwnerLost, .due_at = now, .due_since = now});
  core_.queue_for_handing_over(shared_from_this());
  notify();
  on_loss_.cancel();
}

std::exception_ptr OwnedTree::fenced_error() const {
  return std::make_exception_ptr(
      OutcomeUnknownError{fmt::format("this process was silent for longer than its lease, so another has "
                                      "taken over scope {0}; see `ebb effects show {0}`",
                                      id())});
}

bool OwnedTree::try_hold() {
  if (state_ != State::Owned) return false;
  ++holds_;
  return true;
}

void OwnedTree::release_hold(Lock& lock) {
  if (--holds_ > 0) {
    save(lock);
    throw_if_lost();
    return;
  }
  if (state_ == State::Owned) state_ = State::Releasing;
  wait(lock, [&] { return !writing_; });
  if (state_ == State::Releasing) {
    summary_ = summary_of(tree_, core_.now());
    write_now(lock, true);
  }
  if (is_released_whole()) core_.recent_trees().keep(*this);
  // A store that has just failed is not tried again on the caller's time.
  if (state_ != State::Lost || (owner_->fenced && hand_over(lock))) core_.forget(*this);
  throw_if_lost();
}

Write OwnedTree::begin_write(bool releases) {
  Write write{.tree = id(),
              .owner = owner_->id,
              .id = static_cast<std::int64_t>(core_.environment().random()),
              .release = releases};
  if (log_ == Log::Unwritten) write.origin = origin_;
  summary_.status = tree_.root().status();
  summary_.journal = tree_.run().journal;
  if (write.release || summary_ != written_summary_) {
    write.summary = written_summary_ = summary_;
    write.news_read = tree_.root().progress().news_read;
  }
  tree_.take_changes(write);
  in_flight_ = revision();
  receipts_in_flight_ = std::ssize(tree_.receipts());
  writing_ = true;
  return write;
}

void OwnedTree::end_write(WriteResult result) {
  writing_ = false;
  if (result == WriteResult::Done) {
    note_saved();
  } else {
    lose(fenced_error());
  }
  notify();
}

void OwnedTree::fail_write(Write write, const Error& error) {
  writing_ = false;
  if (error.in_doubt()) {
    unanswered_ = std::move(write);
    lose(std::make_exception_ptr(OutcomeUnknownError{
        fmt::format("a write for scope {} got no answer, and the worker will take it over: {}", id(),
                    error.message()),
        {},
        std::make_exception_ptr(error)}));
  } else {
    lose(std::make_exception_ptr(error));
  }
  notify();
}

void OwnedTree::write_now(Lock& lock, bool releases) {
  Write write = begin_write(releases);
  try {
    WriteResult result{};
    {
      const Unlocked unlocked{lock};
      result = core_.commit({&write, 1}).front();
    }
    end_write(result);
  } catch (...) {
    fail_write(std::move(write), Error::from(std::current_exception()));
  }
}

void OwnedTree::note_saved() {
  log_ = Log::Stored;
  saved_ = in_flight_;
  saved_receipts_ = receipts_in_flight_;
  std::erase_if(unsaved_outcomes_, [&](const UnsavedOutcome& outcome) { return outcome.revision <= saved_; });
}

Hold::~Hold() {
  try {
    release();
  } catch (...) {
    // ignored: the tree is lost, so it is already on its way to the worker
  }
}

void Hold::release() {
  if (const std::shared_ptr<OwnedTree> owned = std::exchange(owned_, nullptr)) {
    Lock lock = owned->lock();
    owned->release_hold(lock);
  }
}

}  // namespace ebb::ledger
