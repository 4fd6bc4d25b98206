#include "ledger/owner/core.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ebb/context.hpp"
#include "ledger/owner/takeover.hpp"
#include "ledger/owner/upkeep.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/storable.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

constexpr Millis kFirstPause{5};
constexpr Millis kLongestPause{250};
constexpr Millis kPauseSlice{50};

Error claim_is_lost() {
  return {"ERR_DURABLE_CLAIM_LOST", "this process has lost its lease since it claimed the run"};
}

}  // namespace

Core::Core(std::shared_ptr<Store> store, Options options)
    : store_{std::move(store)},
      options_{std::move(options)},
      lease_{*store_, *options_.environment, options_.lease, options_.name_space},
      pacer_{*options_.environment} {
  // Work is found again by its namespace, so that is never cut or censored.
  const std::string& name_space = options_.name_space;
  if (name_space.size() > kMaxNameBytes || !is_utf8(name_space) || name_space.find('\0') != std::string::npos)
    throw EffectError{"EFFECT_INVALID",
                      "the ledger's namespace must be at most 256 bytes of text, without NUL"};
  if (options_.history && *options_.history <= Millis::zero())
    throw EffectError{"EFFECT_INVALID", "the ledger's history must be longer than zero"};
  if (options_.background) upkeep_ = std::make_unique<Upkeep>(*this);
}

Core::~Core() {
  if (upkeep_) upkeep_->stop();
  try {
    hand_over_lost_trees();
    lease_.leave();
  } catch (...) {
    log().warn("the ledger cannot be left in order; its work passes on when the lease ends",
               Error::from(std::current_exception()));
  }
}

void Core::leave() {
  if (upkeep_) upkeep_->stop();  // or the write that it has under way would be fenced
  while (flush_settlements()) environment().sleep(Millis{1});
  hand_over_lost_trees();
  lease_.leave();
}

std::optional<Millis> Core::history() const {
  const std::lock_guard lock{mutex_};
  return history_;
}

void Core::keep_history_for(Millis length) {
  const std::lock_guard lock{mutex_};
  if (history_) history_ = std::max(*history_, length);
}

std::shared_ptr<Owner> Core::owner_or(const std::shared_ptr<Owner>& only) {
  if (!only) return lease_.owner();
  if (!lease_.holds(*only)) throw claim_is_lost();
  return only;
}

Hold Core::begin(const NewScope& scope, std::string id, const std::shared_ptr<Owner>& only) {
  if (id.empty()) id = new_tree_id(environment());
  const auto owned = std::make_shared<OwnedTree>(*this, owner_or(only), std::move(id));
  const Trace& trace = InvokeContext::current().trace();
  owned->create({options_.name_space, storable_text(scope.label, kMaxNameBytes), scope.kind, now(),
                 trace ? trace.trace_id() : ""},
                scope.strict_order);

  const std::lock_guard lock{mutex_};
  if (trees_.size() >= options_.capacity) {
    throw EffectError{"EFFECT_OVERLOADED",
                      fmt::format("the ledger already has {} scopes open; try again later", trees_.size())};
  }
  if (!trees_.emplace(owned->id(), owned).second) {
    throw EffectError{"EFFECT_SCOPE_BUSY",
                      fmt::format("scope {} is already open in this process", owned->id())};
  }
  return Hold{owned};
}

Hold Core::hold(const std::string& id, Millis patience, const std::shared_ptr<Owner>& only) {
  Hold hold = id.empty() ? Hold{} : take_patiently(id, Taking::Claim, patience, only);
  if (hold && only && &hold->owner() != only.get()) throw claim_is_lost();
  return hold;
}

Hold Core::hold_in_any_namespace(const std::string& id) {
  return id.empty() ? Hold{} : take_patiently(id, Taking::ClaimInAnyNamespace, kPatience, nullptr);
}

Hold Core::hold_claimed(const std::string& id) {
  return take_patiently(id, Taking::Claimed, kPatience, nullptr);
}

Hold Core::hold_if_live(const std::string& id) {
  std::shared_ptr<OwnedTree> owned;
  {
    const std::lock_guard lock{mutex_};
    if (const auto found = trees_.find(id); found != trees_.end()) owned = found->second;
  }
  if (!owned || owned->owner().fenced) return {};
  const Lock lock = owned->lock();
  return owned->try_hold() ? Hold{owned} : Hold{};
}

Hold Core::take_patiently(const std::string& id, Taking how, Millis patience,
                          const std::shared_ptr<Owner>& only) {
  const Millis deadline = environment().uptime() + patience;
  for (Millis pause = kFirstPause;; pause = std::min(pause * 2, kLongestPause)) {
    Taken taken = try_take(id, how, owner_or(only));
    if (!taken.busy) return std::move(taken.hold);
    if (environment().uptime() >= deadline) {
      throw EffectError{
          "EFFECT_SCOPE_BUSY",
          fmt::format("a live process is working on scope {}; try again when it has finished", id)};
    }
    environment().sleep(pause);
    hand_over_lost_trees();
  }
}

Core::Taken Core::try_take(const std::string& id, Taking how, std::shared_ptr<Owner> owner) {
  const auto owned = std::make_shared<OwnedTree>(*this, std::move(owner), id);
  if (Hold live = hold_if_live(id)) return {std::move(live)};
  {
    const std::lock_guard lock{mutex_};
    std::shared_ptr<OwnedTree>& slot = trees_[id];
    if (slot && !slot->owner().fenced) return {.busy = true};
    slot = owned;
  }
  return fetch(owned, how);
}

Core::Taken Core::fetch(const std::shared_ptr<OwnedTree>& owned, Taking how) {
  const bool claim = how != Taking::Claimed;
  Hold hold{owned};
  const std::string& id = owned->id();
  const std::string& owner = owned->owner().id;
  try {
    if (claim) {
      const ClaimResult result = store_->claim(owner, id);
      if (result == ClaimResult::Busy) lease_.renew({});  // it may be this owner that is gone
      if (result != ClaimResult::Claimed) return {.busy = result == ClaimResult::Busy};
    }
    std::optional<Tree> earlier = recent_trees_.take(id);
    std::optional<StoredTree> stored = store_->load_from(id, earlier ? earlier->sequence() : 0);
    if (earlier && stored && !earlier->is_continued_by(*stored)) {
      earlier.reset();
      stored = store_->load(id);
    }
    if (!stored || stored->head.owner != owner) return {.busy = claim};
    if (how != Taking::ClaimInAnyNamespace && !may_see(stored->head)) {
      store_->give_up(owner, id, stored->head.summary);
      return {};
    }
    const Lock lock = owned->lock();
    owned->adopt(*stored, std::move(earlier));
    take_over(*owned, stored->news);
  } catch (...) {
    const Error error = Error::from(std::current_exception());
    const Summary unreadable{.attention = kUnreadable, .reason = storable_text(error.message())};
    const Lock lock = owned->lock();
    owned->lose(std::current_exception(),
                error.code() == kStoreCorrupt ? std::optional{unreadable} : std::nullopt);
    throw;
  }
  return {std::move(hold)};
}

std::optional<StoredTree> Core::load(const std::string& id) {
  std::optional<StoredTree> stored = id.empty() ? std::nullopt : store_->load(id);
  if (stored && !may_see(stored->head)) stored.reset();
  return stored;
}

bool Core::may_see(const Head& head) const {
  return options_.all_namespaces || head.origin.name_space == options_.name_space;
}

bool Core::pause(Millis length, const CancellationToken& cancellation) {
  const Millis end = environment().uptime() + length;
  while (!cancellation.is_cancelled() && !options_.shutdown.is_cancelled()) {
    const Millis left = end - environment().uptime();
    if (left <= Millis::zero()) return true;
    environment().sleep(std::min(left, kPauseSlice));
  }
  return false;
}

void Core::renew_lease() { lease_.renew_if_due(); }

bool Core::takes_writes() const {
  const std::optional<Millis> renewed = lease_.renewed();
  return !renewed ||
         (*renewed > write_failed_.load() && options_.environment->uptime() - *renewed < options_.lease / 2);
}

std::vector<WriteResult> Core::commit(std::span<const Write> writes) {
  std::optional<Millis> deadline;
  for (Millis pause = kFirstPause;; pause = std::min(pause * 2, kLongestPause)) {
    std::vector<WriteResult> results;
    try {
      results = store_->write(writes);
    } catch (const Error& error) {
      write_failed_ = environment().uptime();
      if (!deadline && !error.in_doubt()) throw;
      if (!deadline) deadline = environment().uptime() + options_.lease;
      if (environment().uptime() >= *deadline) throw Error{error.code(), error.message(), {.in_doubt = true}};
      environment().sleep(pause);
      continue;
    }
    try {
      if (std::ranges::count(results, WriteResult::Fenced) > 0) lease_.renew({});
    } catch (...) {
      // ignored: the next renewal finds out whether this owner was removed
    }
    return results;
  }
}

void Core::queue_for_saving(std::weak_ptr<OwnedTree> owned, std::int64_t revision) {
  const std::lock_guard lock{mutex_};
  unsaved_.push_back({std::move(owned), revision, environment().uptime()});
  if (upkeep_ && !std::exchange(flusher_awake_, true)) upkeep_->wake_flusher();
}

std::vector<Core::Unsaved> Core::take_unsaved(Millis age) {
  const Millis latest = environment().uptime() - age;
  const std::lock_guard lock{mutex_};
  const auto young =
      std::ranges::find_if(unsaved_, [&](const Unsaved& entry) { return entry.since > latest; });
  std::vector<Unsaved> taken{std::make_move_iterator(unsaved_.begin()), std::make_move_iterator(young)};
  unsaved_.erase(unsaved_.begin(), young);
  return taken;
}

bool Core::flush_settlements(Millis age) {
  std::vector<std::shared_ptr<OwnedTree>> writers;
  std::vector<Write> writes;
  for (const Unsaved& entry : take_unsaved(age)) {
    const std::shared_ptr<OwnedTree> owned = entry.owned.lock();
    if (!owned) continue;
    const Lock lock = owned->lock();
    if (owned->is_saved(entry.revision)) continue;
    if (owned->is_writing()) {
      queue_for_saving(owned, entry.revision);
    } else {
      writes.push_back(owned->begin_write());
      writers.push_back(owned);
    }
  }

  std::vector<WriteResult> results;
  std::optional<Error> failure;
  try {
    if (!writes.empty()) results = commit(writes);
  } catch (...) {
    failure = Error::from(std::current_exception());
  }
  for (std::size_t index = 0; index < writers.size(); ++index) {
    const Lock lock = writers[index]->lock();
    if (failure) {
      writers[index]->fail_write(std::move(writes[index]), *failure);
    } else {
      writers[index]->end_write(results[index]);
    }
  }
  const std::lock_guard lock{mutex_};
  return flusher_awake_ = !unsaved_.empty();
}

void Core::queue_for_handing_over(std::shared_ptr<OwnedTree> owned) {
  const std::lock_guard lock{mutex_};
  lost_.push_back(std::move(owned));
  if (upkeep_) upkeep_->wake_hand_over();
}

bool Core::hand_over_lost_trees() {
  std::vector<std::shared_ptr<OwnedTree>> lost;
  {
    const std::lock_guard lock{mutex_};
    lost.swap(lost_);
  }
  std::erase_if(lost, [this](const std::shared_ptr<OwnedTree>& owned) {
    Lock lock = owned->lock();
    const bool is_done = owned->hand_over(lock);
    if (is_done) forget(*owned);
    return is_done;
  });
  const std::lock_guard lock{mutex_};
  lost_.insert(lost_.end(), lost.begin(), lost.end());
  if (upkeep_ && !lost.empty()) upkeep_->wake_hand_over();
  return !lost_.empty();
}

void Core::watch(const std::string& id) {
  const std::lock_guard lock{mutex_};
  if (trees_.contains(id)) watched_.insert(id);
}

std::vector<std::string> Core::due_in_hand() const {
  std::vector<std::shared_ptr<OwnedTree>> watched;
  {
    const std::lock_guard lock{mutex_};
    for (const std::string& id : watched_) watched.push_back(trees_.at(id));
  }
  std::vector<std::string> due;
  for (const std::shared_ptr<OwnedTree>& owned : watched) {
    const Lock lock = owned->lock();
    if (owned->is_due()) due.push_back(owned->id());
  }
  return due;
}

bool Core::has_in_hand(const std::string& id) const {
  const std::lock_guard lock{mutex_};
  return trees_.contains(id);
}

void Core::forget(const OwnedTree& owned) {
  const std::lock_guard lock{mutex_};
  const auto found = trees_.find(owned.id());
  if (found == trees_.end() || found->second.get() != &owned) return;
  watched_.erase(owned.id());
  trees_.erase(found);
}

}  // namespace ebb::ledger
