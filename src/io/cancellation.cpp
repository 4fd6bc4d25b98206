#include "ebb/cancellation.hpp"

#include <atomic>
#include <mutex>
#include <utility>

#include "ebb/error.hpp"
#include "io/cleanup_time.hpp"
#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "io/withdrawal.hpp"

namespace ebb {
namespace detail {

struct CancellationState {
  ~CancellationState() {
    if (timer_stop) timer_stop->set();
  }

  static CancellationState* of(const CancellationToken& token) { return token.state_.get(); }

  /// The nearest token of a CleanupTime that `token` is or descends from.
  static CancellationToken enclosing_cleanup(CancellationToken token) {
    while (token.state_ && !token.state_->is_cleanup) token.state_ = token.state_->parent;
    return token;
  }

  // The clock is read as well, since a busy loop is late in running the timer.
  bool has_ended() const {
    if (stop.stop_requested()) return true;
    const io::Deadline limit = deadline;
    return limit != io::kNoDeadline && io::Clock::now() >= limit;
  }

  /// Needs the mutex.
  bool can_take_deadline(io::Deadline sooner) const {
    return !reason_is_final && !has_ended() && sooner < deadline.load();
  }

  void cancel_firmly(std::string why) {
    if (!firm) return cancel(std::move(why));
    cancel(why);
    firm->cancel(std::move(why));
  }

  void cancel(std::string why) {
    {
      const std::lock_guard lock{mutex};
      if (!has_ended() && !std::exchange(reason_is_final, true)) reason = std::move(why);
      if (timer_stop) timer_stop->set();
    }
    stop.request_stop();
  }

  std::stop_source stop;
  std::atomic<io::Deadline> deadline{io::kNoDeadline};
  std::shared_ptr<CancellationState> parent;
  std::optional<CancellationCallback> link_to_parent;
  /// Only under a WithdrawalSource: a twin that gets all that this gets except a withdrawal. It is a child of
  /// the parent's twin, and keeps the timer for both.
  std::optional<CancellationSource> firm;
  std::atomic<bool> is_withdrawn = false;
  bool is_cleanup = false;
  /// When the time for cleaning up after this cancellation is over, once any has been asked for.
  std::atomic<io::Deadline> cleanup_ends{io::kNoDeadline};

  std::mutex mutex;    // guards the rest
  std::string reason;  // the deadline's, until cancel() gives another
  bool reason_is_final = false;
  std::shared_ptr<io::Event> timer_stop;
};

}  // namespace detail

namespace {

/// The nearest of `state` and its ancestors that is cancelled or past its deadline.
detail::CancellationState* find_ended(detail::CancellationState* state) {
  while (state && !state->has_ended()) state = state->parent.get();
  return state;
}

/// It is kept where the cancellation began, so that all the work that it reached shares it.
io::Deadline end_of_cleanup(detail::CancellationState* cancelled, std::chrono::milliseconds limit) {
  while (auto* outer = find_ended(cancelled->parent.get())) cancelled = outer;
  io::Deadline unset = io::kNoDeadline;
  cancelled->cleanup_ends.compare_exchange_strong(unset, io::after(limit));
  return cancelled->cleanup_ends;
}

}  // namespace

bool CancellationToken::is_cancelled() const { return find_ended(state_.get()) != nullptr; }

std::string CancellationToken::reason() const {
  detail::CancellationState* ended = find_ended(state_.get());
  if (!ended) return {};
  const std::lock_guard lock{ended->mutex};
  return ended->reason;
}

std::optional<io::Deadline> CancellationToken::deadline() const {
  io::Deadline earliest = io::kNoDeadline;
  for (const auto* state = state_.get(); state; state = state->parent.get()) {
    earliest = std::min(earliest, state->deadline.load());
  }
  if (earliest == io::kNoDeadline) return std::nullopt;
  return earliest;
}

void CancellationToken::throw_if_cancelled() const {
  if (is_cancelled()) throw Error{std::string{kCancelledCode}, reason()};
}

CancellationSource::CancellationSource() { token_.state_ = std::make_shared<detail::CancellationState>(); }

CancellationSource::CancellationSource(const CancellationToken& parent) : CancellationSource{} {
  if (!parent.can_be_cancelled()) return;
  token_.state_->parent = parent.state_;
  if (parent.state_->firm) token_.state_->firm.emplace(parent.state_->firm->token());
  token_.state_->link_to_parent.emplace(parent, [parent, weak_child = std::weak_ptr{token_.state_}] {
    if (const auto child = weak_child.lock()) child->cancel(parent.reason());
  });
}

void CancellationSource::cancel(std::string reason) const {
  // A callback may drop the last other handle, this one included.
  const auto state = token_.state_;
  state->cancel_firmly(std::move(reason));
}

void CancellationSource::cancel_at(io::Deadline deadline, std::string reason) const {
  detail::CancellationState& own = *token_.state_;
  if (own.firm) {
    const std::lock_guard lock{own.mutex};
    if (own.can_take_deadline(deadline)) {
      own.reason = reason;
      own.deadline = deadline;
    }
  }
  detail::CancellationState& state = own.firm ? *own.firm->token_.state_ : own;
  const std::lock_guard lock{state.mutex};
  if (!state.can_take_deadline(deadline)) return;

  auto timer_stop = std::make_shared<io::Event>();
  io::spawn([deadline, timer_stop, weak_state = std::weak_ptr{token_.state_}] {
    if (timer_stop->wait_until(deadline)) return;
    if (const auto expired = weak_state.lock()) expired->cancel_firmly({});
  }).detach();
  if (state.timer_stop) state.timer_stop->set();
  state.timer_stop = std::move(timer_stop);
  state.reason = std::move(reason);
  state.deadline = deadline;
}

void CancellationSource::cancel_after(std::chrono::milliseconds delay, std::string reason) const {
  cancel_at(io::after(delay), std::move(reason));
}

CancellationCallback::CancellationCallback(const CancellationToken& token, std::function<void()> on_cancel)
    : callback_{token.state_ ? token.state_->stop.get_token() : std::stop_token{}, std::move(on_cancel)} {}

io::WithdrawalSource::WithdrawalSource(const CancellationToken& parent) : source_{parent} {
  std::optional<CancellationSource>& firm = detail::CancellationState::of(token())->firm;
  if (!firm) firm.emplace(parent);
}

void io::WithdrawalSource::withdraw(std::string reason) const {
  // A callback may drop the last other handle, this one included.
  const CancellationToken kept = token();
  detail::CancellationState& state = *detail::CancellationState::of(kept);
  state.is_withdrawn = true;
  state.cancel(std::move(reason));
}

bool io::can_be_withdrawn(const CancellationToken& token) {
  const detail::CancellationState* state = detail::CancellationState::of(token);
  return state && state->firm;
}

bool io::is_withdrawn(const CancellationToken& token) {
  const detail::CancellationState* state = detail::CancellationState::of(token);
  while (state && !state->is_withdrawn) state = state->parent.get();
  return state != nullptr;
}

CancellationToken io::ignoring_withdrawal(const CancellationToken& token) {
  return can_be_withdrawn(token) ? detail::CancellationState::of(token)->firm->token() : token;
}

io::CleanupTime::CleanupTime(const CancellationToken& caller, std::chrono::milliseconds limit)
    : source_{detail::CancellationState::enclosing_cleanup(caller)} {
  detail::CancellationState::of(token())->is_cleanup = true;
  on_cancel_.emplace(caller, [this, caller, limit] {
    try {
      source_.cancel_at(end_of_cleanup(detail::CancellationState::of(caller), limit), caller.reason());
    } catch (const std::exception&) {
      source_.cancel(caller.reason());  // there is no room for a timer
    }
  });
}

}  // namespace ebb
