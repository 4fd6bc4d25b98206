#include "ledger/owner/owned_tree.hpp"

#include <fmt/format.h>

#include "ledger/owner/core.hpp"
#include "ledger/rules/attention.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

std::optional<News> news_of(Receipt& receipt, std::int64_t attempt_number, std::int64_t id) {
  const Attempt* attempt = receipt.attempt(attempt_number);
  if (!attempt || attempt->outcome == Outcome::Running) return std::nullopt;
  News news{encode(LateOutcome{id, receipt.record.name, *attempt})};
  const std::optional<Value>& output = receipt.payloads[Slot::Output];
  if (attempt_number == 0 && output && is_storable(*output)) news.payloads = List{*output};
  return news;
}

}  // namespace

OwnedTree::OwnedTree(Core& core, std::shared_ptr<Owner> owner, std::string id)
    : core_{core}, owner_{std::move(owner)}, tree_{std::move(id)} {}

Moment OwnedTree::moment() { return {core_.now(), tree_.next_step()}; }

AuditLine OwnedTree::audit_line(std::string action, std::string_view outcome, std::string_view reason) {
  return {moment(), std::move(action), owner_->id, std::string{outcome}, storable_text(reason)};
}

void OwnedTree::create(Origin origin) {
  origin_ = std::move(origin);
  tree_.add({.label = origin_.name, .kind = origin_.kind, .opened = moment()}, nullptr).live = true;
  ready_ = true;
}

void OwnedTree::adopt(const StoredTree& stored) {
  stored_ = true;
  tree_.read(stored);
  origin_ = stored.head.origin;
  written_summary_ = summary_ = stored.head.summary;
  ready_ = true;
}

void OwnedTree::save(Lock& lock) {
  const std::int64_t revision = tree_.revision();
  wait(lock, [&] { return !writing_ || is_saved(revision); });
  if (!is_saved(revision)) write_now(lock, false);
  if (saved_ < revision) throw_if_lost();
}

void OwnedTree::save_soon() {
  if (!std::exchange(queued_, true)) core_.queue_for_saving(shared_from_this(), tree_.revision());
}

void OwnedTree::save_outcome_soon(Receipt& receipt, std::int64_t attempt) {
  endings_.push_back({&receipt, attempt, tree_.revision()});
  save_soon();
}

void OwnedTree::check_lease() {
  std::exception_ptr failure;
  try {
    if (!core_.lease().holds(*owner_)) failure = fenced_error();
  } catch (const Error&) {
    failure = std::current_exception();
  }
  const Lock held = lock();
  if (failure) lose(failure);
  throw_if_lost();
}

void OwnedTree::flag(Attention attention, std::string_view reason) {
  if (loss_) return;
  if (summary_.attention == 0) summary_.reason = storable_text(reason);
  summary_.attention |= attention;
  if (!summary_.due_at) summary_.due_at = core_.now() + kFirstBackoff;
  core_.watch(id());
}

void OwnedTree::reassess() {
  if (loss_) return;
  summary_ = summary_of(tree_, core_.now());
  if (summary_.due_at) core_.watch(id());
  tree_.touch(tree_.root());
}

bool OwnedTree::is_due() const {
  return !tended && !loss_ && summary_.due_at && *summary_.due_at <= core_.now();
}

void OwnedTree::throw_if_lost() const {
  if (loss_) std::rethrow_exception(loss_);
}

void OwnedTree::lose(std::exception_ptr why, std::optional<Summary> summary) {
  if (loss_) return;
  loss_ = std::move(why);
  summary_ = std::move(summary).value_or(
      Summary{.attention = summary_.attention | kOwnerLost, .due_at = core_.now()});
  core_.queue_for_winding_up(shared_from_this());
  notify();
}

std::exception_ptr OwnedTree::fenced_error() const {
  return std::make_exception_ptr(
      OutcomeUnknownError{fmt::format("this process was silent for longer than its lease, so another has "
                                      "taken over scope {0}; see `ebb effects show {0}`",
                                      id())});
}

bool OwnedTree::try_hold() {
  if (!ready_ || holds_ == 0 || loss_) return false;
  ++holds_;
  return true;
}

void OwnedTree::release_hold(Lock& lock) {
  if (--holds_ > 0) {
    save(lock);
    throw_if_lost();
    return;
  }
  wait(lock, [&] { return !writing_; });
  if (ready_ && !loss_) {
    summary_ = summary_of(tree_, core_.now());
    write_now(lock, true);
  }
  // A store that has just failed is not tried again on the caller's time.
  if (!loss_ || (owner_->fenced && wind_up(lock))) core_.forget(*this);
  throw_if_lost();
}

Write OwnedTree::begin_write(bool release) {
  Write write{.tree = id(),
              .owner = owner_->id,
              .id = static_cast<std::int64_t>(core_.environment().random()),
              .release = release};
  tree_.take_changes(write);
  if (!stored_) write.origin = origin_;
  summary_.status = tree_.root().record.status;
  if (release || summary_ != written_summary_) {
    write.summary = written_summary_ = summary_;
    write.news_read = tree_.root().record.news_read;
  }
  in_flight_ = tree_.revision();
  writing_ = true;
  queued_ = false;
  return write;
}

void OwnedTree::end_write(WriteResult result) {
  writing_ = false;
  if (result == WriteResult::Done) {
    stored_ = true;
    forget_saved_endings();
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

void OwnedTree::write_now(Lock& lock, bool release) {
  Write write = begin_write(release);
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

void OwnedTree::forget_saved_endings() {
  saved_ = in_flight_;
  std::erase_if(endings_, [&](const Ending& ending) { return ending.revision <= saved_; });
}

bool OwnedTree::wind_up(Lock& lock) {
  if (writing_) return false;
  writing_ = true;
  bool done = false;
  try {
    if (unanswered_) {
      const Write write = *unanswered_;
      WriteResult result{};
      {
        const Unlocked unlocked{lock};
        result = core_.store().write({&write, 1}).front();
      }
      if (result == WriteResult::Done) {
        stored_ = true;
        forget_saved_endings();
      }
      unanswered_.reset();
    }
    post_endings(lock);
    if (holds_ == 0) {
      const Summary summary = summary_;
      const bool owned = (stored_ || !ready_) && !owner_->fenced;
      const Unlocked unlocked{lock};
      if (owned) core_.store().give_up(owner_->id, id(), summary);
      done = true;
    }
  } catch (const Error& error) {
    core_.log().debug("a lost scope cannot be handed over yet",
                      {{"scope", id()}, {"error", error.message()}});
  }
  writing_ = false;
  notify();
  return done;
}

void OwnedTree::post_endings(Lock& lock) {
  while (stored_ && !endings_.empty()) {
    Ending& ending = endings_.front();
    if (ending.news_id == 0) ending.news_id = static_cast<std::int64_t>(core_.environment().random());
    if (const std::optional<News> news = news_of(*ending.receipt, ending.attempt, ending.news_id)) {
      const Unlocked unlocked{lock};
      core_.store().post_news(id(), *news);
    }
    endings_.erase(endings_.begin());
  }
}

Hold::~Hold() {
  try {
    release();
  } catch (const Error&) {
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
