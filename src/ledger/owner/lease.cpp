#include "ledger/owner/lease.hpp"

#include <fmt/format.h>

#include "ebb/effects.hpp"
#include "ebb/error.hpp"
#include "ledger/owner/renewer.hpp"
#include "ledger/tree/ids.hpp"

namespace ebb::ledger {
namespace {

constexpr Millis kShortestLease{100};
/// A loop that is merely busy must not cost the lease.
constexpr int kLeasesOfAStall = 3;

template <class Call>
void try_to_leave(const Call& call) {
  try {
    call();
  } catch (...) {
    // ignored: nobody renews the lease there, so it ends by itself
  }
}

}  // namespace

Lease::Lease(Environment& environment, Millis length) : environment_{environment}, length_{length} {
  if (length < kShortestLease)
    throw EffectError{"EFFECT_INVALID", "the ledger's lease must be at least 100ms"};
}

Lease::Lease(Store& store, Environment& environment, Millis length, std::string name_space)
    : Lease{environment, length} {
  store_ = &store;
  name_space_ = std::move(name_space);
}

void Lease::add(JournalPort& journal) {
  const std::lock_guard locating{locating_};
  const std::lock_guard renewing{renewing_};
  journals_.push_back(&journal);
  const auto owner = current();
  if (!owner || owner->fenced) return;
  try {
    journal.join(owner->id, length_);
    announce_service(owner->id);
  } catch (...) {
    journals_.pop_back();
    throw;
  }
}

void Lease::remove(JournalPort& journal) {
  const std::lock_guard locating{locating_};
  const std::lock_guard renewing{renewing_};
  if (std::erase(journals_, &journal) == 0) return;
  former_journals_.insert(journal.identity());
  const auto owner = current();
  if (owner && !owner->fenced) try_to_leave([&] { journal.leave(owner->id); });
}

Whereabouts Lease::locate(const std::vector<std::string>& trees) {
  const std::lock_guard locating{locating_};
  Whereabouts found{{}, former_journals_};
  if (store_) found.journals_elsewhere.merge(store_->served_journals(name_space_));
  for (JournalPort* journal : journals_) {
    found.journals_elsewhere.erase(journal->identity());
    found.journals_here.insert(journal->identity());
    for (auto& [tree, run] : journal->runs_of(trees)) {
      if (FoundRun& known = found.runs[tree]; !known.is_live) known = std::move(run);
    }
  }
  return found;
}

void Lease::depend_on(std::function<void()> require) {
  const std::lock_guard renewing{renewing_};
  require_ = std::move(require);
}

std::shared_ptr<Owner> Lease::owner() {
  if (auto owner = current(); owner && holds(*owner)) return owner;

  const std::lock_guard renewing{renewing_};
  if (auto owner = current(); owner && !owner->fenced) return owner;
  auto owner = std::make_shared<Owner>();
  owner->id = new_owner_id(environment_);
  owner->renewed = environment_.uptime();
  set_clock(join_all(owner->id), owner->renewed);
  const std::lock_guard lock{mutex_};
  return owner_ = owner;
}

void Lease::renew(Millis age) {
  if (const auto owner = current()) renew_if_older(*owner, age);
}

void Lease::announce_workers() {
  const std::lock_guard renewing{renewing_};
  const auto owner = current();
  if (owner && !owner->fenced && announced_worker_ != (workers_ > 0)) announce_service(owner->id);
}

void Lease::leave() {
  const auto owner = current();
  if (!owner || owner->fenced.exchange(true)) return;
  const std::lock_guard renewing{renewing_};
  leave_journals(owner->id);
  if (store_) store_->leave(owner->id);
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

void Lease::require_progress() const {
  require_();
  const Millis stall = environment_.stall();
  if (stall < kLeasesOfAStall * length_) return;
  throw Error{
      kStoreUnavailable,
      fmt::format("an event loop of this process has been stuck for {} ms, so it leaves its work to others",
                  stall.count())};
}

Time Lease::join_all(const std::string& owner) {
  require_progress();
  const Time joined = store_ ? store_->join(owner, length_) : std::chrono::floor<Millis>(environment_.now());
  announced_worker_ = false;
  if (journals_.empty() && workers_ == 0) return joined;
  try {
    announce_service(owner);
    for (JournalPort* journal : journals_) journal->join(owner, length_);
  } catch (...) {
    leave_all_quietly(owner);
    throw;
  }
  return joined;
}

std::optional<Time> Lease::renew_all(const std::string& owner) {
  require_progress();
  if (announced_worker_ != (workers_ > 0)) announce_service(owner);
  // The store comes last, so that no journal's delay makes its time stale.
  for (JournalPort* journal : journals_) {
    if (!journal->renew(owner, length_)) return std::nullopt;
  }
  return store_ ? store_->renew(owner, length_) : std::chrono::floor<Millis>(environment_.now());
}

void Lease::leave_journals(const std::string& owner) {
  for (JournalPort* journal : journals_) try_to_leave([&] { journal->leave(owner); });
}

void Lease::leave_all_quietly(const std::string& owner) {
  if (journals_.empty()) return;  // it was the store that removed it
  if (store_) try_to_leave([&] { store_->leave(owner); });
  leave_journals(owner);
}

void Lease::announce_service(const std::string& owner) {
  if (!store_) return;
  Service service{.name_space = name_space_, .runs_worker = workers_ > 0};
  for (const JournalPort* journal : journals_) service.journals.push_back(journal->identity());
  store_->serve(owner, service);
  announced_worker_ = service.runs_worker;
}

std::string Lease::names() const {
  std::vector<std::string> all;
  if (store_) all.push_back(store_->name());
  for (const JournalPort* journal : journals_) all.push_back(journal->name());
  return fmt::to_string(fmt::join(all, " or "));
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
      throw Error{kStoreUnavailable, names() + " answers more slowly than the lease lasts; raise the lease"};
    const Millis asked = environment_.uptime();
    const std::optional<Time> store_time = renew_all(owner.id);
    if (!store_time) {
      fence(owner);
      leave_all_quietly(owner.id);
    } else if (owner.renewed = asked; !is_older_than(length_)) {
      set_clock(*store_time, asked);
    }
  }
  return !owner.fenced;
}

LoneLease::LoneLease(std::shared_ptr<Environment> environment, Millis length, Logger log)
    : environment_{std::move(environment)},
      lease_{*environment_, length},
      renewer_{std::make_unique<Renewer>(lease_, std::move(log))} {}

LoneLease::~LoneLease() {
  renewer_.reset();
  lease_.leave();
}

}  // namespace ebb::ledger
