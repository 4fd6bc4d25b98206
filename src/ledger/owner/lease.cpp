#include "ledger/owner/lease.hpp"

#include "ebb/error.hpp"
#include "ledger/tree/ids.hpp"

namespace ebb::ledger {

std::shared_ptr<Owner> Lease::owner() {
  if (auto owner = current(); owner && holds(*owner)) return owner;

  const std::lock_guard renewing{renewing_};
  if (auto owner = current(); owner && !owner->fenced) return owner;
  auto owner = std::make_shared<Owner>();
  owner->id = new_owner_id(environment_);
  owner->renewed = environment_.uptime();
  set_clock(store_.join(owner->id, length_), owner->renewed);
  const std::lock_guard lock{mutex_};
  return owner_ = owner;
}

void Lease::renew(Millis age) {
  if (const auto owner = current()) renew_if_older(*owner, age);
}

void Lease::leave() {
  const auto owner = current();
  if (owner && !owner->fenced.exchange(true)) store_.leave(owner->id);
}

std::optional<Millis> Lease::renewed() const {
  const auto owner = current();
  return owner ? std::optional{owner->renewed.load()} : std::nullopt;
}

bool Lease::is_running(const Owner& owner) const {
  return !owner.fenced && environment_.uptime() - owner.renewed.load() < length_;
}

CancellationToken Lease::term(const Owner& owner) const {
  const std::lock_guard lock{mutex_};
  return owner.term.token();
}

void Lease::end_term_if_overdue() {
  std::unique_lock lock{mutex_};
  const bool is_overdue = owner_ && !owner_->fenced && !is_running(*owner_);
  if (!std::exchange(was_overdue_, is_overdue) || !is_overdue) return;
  // The lease can still be renewed if nobody has taken over, and later sends are then safe.
  const CancellationSource ended = std::exchange(owner_->term, {});
  lock.unlock();
  ended.cancel();
}

Lease::StoreTime Lease::store_time() const {
  const Millis uptime = environment_.uptime();
  return {earliest_time_at_boot_.load() + uptime, latest_time_at_boot_.load() + uptime};
}

void Lease::set_clock(Time store_time, Millis asked) {
  const Time latest = store_time - asked;
  Time earliest = store_time - environment_.uptime();
  // One slow answer must not set this process's time back, since the changes of different scopes are ordered
  // by it. What was known still holds, to within rounding, unless the store's clock has stepped or drifted.
  const Time known = earliest_time_at_boot_;
  if (known <= latest + Millis{1}) earliest = std::max(earliest, known);
  latest_time_at_boot_ = std::max(latest, earliest);
  earliest_time_at_boot_ = earliest;
}

std::shared_ptr<Owner> Lease::current() const {
  const std::lock_guard lock{mutex_};
  return owner_;
}

void Lease::fence(Owner& owner) {
  std::unique_lock lock{mutex_};
  owner.fenced = true;
  const CancellationSource ended = owner.term;
  lock.unlock();
  ended.cancel();
}

bool Lease::renew_if_older(Owner& owner, Millis age) {
  const auto is_older_than = [&](Millis limit) {
    return environment_.uptime() - owner.renewed.load() >= limit;
  };
  if (owner.fenced || !is_older_than(age)) return !owner.fenced;

  const std::lock_guard renewing{renewing_};
  // An answer that took a whole lease to arrive, as when the process was frozen, proves nothing.
  for (int tries = 0; !owner.fenced && is_older_than(tries == 0 ? age : length_); ++tries) {
    if (tries == 3)
      throw Error{kStoreUnavailable,
                  store_.name() + " answers more slowly than the lease lasts; raise the lease"};
    const Millis asked = environment_.uptime();
    const std::optional<Time> store_time = store_.renew(owner.id, length_);
    if (!store_time) {
      fence(owner);
    } else if (owner.renewed = asked; !is_older_than(length_)) {
      set_clock(*store_time, asked);
    }
  }
  return !owner.fenced;
}

}  // namespace ebb::ledger
