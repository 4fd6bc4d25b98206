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

Time Lease::now() const { return earliest_time_at_boot_.load() + environment_.uptime(); }

Time Lease::latest_now() const { return latest_time_at_boot_.load() + environment_.uptime(); }

void Lease::set_clock(Time store_time, Millis asked) {
  latest_time_at_boot_ = store_time - asked;
  earliest_time_at_boot_ = store_time - environment_.uptime();
}

std::shared_ptr<Owner> Lease::current() const {
  const std::lock_guard lock{mutex_};
  return owner_;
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
      owner.fenced = true;
    } else if (owner.renewed = asked; !is_older_than(length_)) {
      set_clock(*store_time, asked);
    }
  }
  return !owner.fenced;
}

}  // namespace ebb::ledger
