// What an owner still owes the store for a tree that it has lost. takeover.cpp is the other side.
#include "ledger/owner/core.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

std::optional<News> news_of(const Receipt& receipt, std::int64_t number, std::int64_t id) {
  const Attempt* attempt = receipt.progress().attempt(number);
  if (!attempt || attempt->outcome == Outcome::Running) return std::nullopt;

  News news{encode(LateOutcome{id, receipt.identity().name, *attempt})};
  const std::optional<Value>& output = receipt.payloads()[Slot::Output];
  if (number == 0 && output && is_storable(*output)) news.payloads = List{*output};
  return news;
}

}  // namespace

bool OwnedTree::hand_over(Lock& lock) {
  if (writing_) return false;
  writing_ = true;
  bool done = false;
  try {
    if (unanswered_) repeat_unanswered_write(lock);
    post_unsaved_outcomes(lock);
    if (holds_ == 0) {
      const Summary summary = summary_;
      const bool may_own_it = log_ == Log::Stored && !owner_->fenced;
      const Unlocked unlocked{lock};
      if (may_own_it) core_.store().give_up(owner_->id, id(), summary);
      done = true;
    }
  } catch (...) {
    core_.log().debug("a lost scope cannot be handed over yet",
                      {{"scope", id()}, {"error", Error::from(std::current_exception()).message()}});
  }
  writing_ = false;
  notify();
  return done;
}

void OwnedTree::repeat_unanswered_write(Lock& lock) {
  const Write write = *unanswered_;
  WriteResult result{};
  {
    const Unlocked unlocked{lock};
    result = core_.store().write({&write, 1}).front();
  }
  if (result == WriteResult::Done) note_saved();
  unanswered_.reset();
}

void OwnedTree::post_unsaved_outcomes(Lock& lock) {
  while (log_ == Log::Stored && !unsaved_outcomes_.empty()) {
    UnsavedOutcome& outcome = unsaved_outcomes_.front();
    if (outcome.news_id == 0) outcome.news_id = static_cast<std::int64_t>(core_.environment().random());
    if (const std::optional<News> news = news_of(*outcome.receipt, outcome.attempt, outcome.news_id)) {
      const Unlocked unlocked{lock};
      core_.store().post_news(id(), *news);
    }
    unsaved_outcomes_.erase(unsaved_outcomes_.begin());
  }
}

}  // namespace ebb::ledger
