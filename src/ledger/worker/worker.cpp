#include "ledger/worker/worker.hpp"

#include <algorithm>

#include "ledger/owner/takeover.hpp"
#include "ledger/rules/attention.hpp"
#include "ledger/rules/plan.hpp"
#include "ledger/worker/visit.hpp"

namespace ebb::ledger {
namespace {

constexpr Millis kPoll{100};
constexpr Millis kPauseAfterFailure{500};
constexpr Millis kBetweenPrunings{60'000};
constexpr std::size_t kPruningBatch = 200;

}  // namespace

Worker::~Worker() { stop(); }

void Worker::start() {
  task_ = io::spawn([this] { run(); });
}

void Worker::drain(Millis limit) {
  stopping_.cancel_after(limit);
  ending_.cancel();
  task_.join();
}

void Worker::run() {
  bool failing = false;
  while (!stopping_.token().is_cancelled() && !core_.options().shutdown.is_cancelled()) {
    const bool draining = ending_.token().is_cancelled();
    Millis pause = kPoll;
    try {
      const bool more_to_prune = core_.environment().uptime() >= next_pruning_ && prune();
      if (dispatch() || more_to_prune) pause = {};
      if (std::exchange(failing, false)) core_.log().info("the ledger's worker reaches its store again");
    } catch (const Error& error) {
      if (!std::exchange(failing, true)) {
        core_.log().warn("the ledger's worker cannot reach its store, and keeps trying", error);
      }
      pause = kPauseAfterFailure;
    }
    if (draining && pause > Millis::zero()) break;
    io::wait_for_cancellation(ending_.token(), io::after(pause));
  }
  jobs_.clear();
}

bool Worker::dispatch() {
  std::unique_lock lock{mutex_};
  // Waiting for half of the places lets one claim, and so one commit, serve many trees.
  job_ended_.wait_until(lock, io::after(kPoll),
                        [&] { return std::cmp_less_equal(in_hand_, concurrency_ / 2); });
  const std::size_t places = concurrency_ - std::min(static_cast<std::size_t>(in_hand_), concurrency_);
  lock.unlock();
  std::erase_if(jobs_, [](const io::Task& job) { return job.wait_until(io::Clock::now()); });
  if (places == 0) return true;

  std::size_t claimed = 0;
  for (Job& job : find_jobs(places)) {
    claimed += job.claimed ? 1 : 0;
    jobs_.push_back(io::spawn_on(next_loop_++, [this, job = std::move(job)] {
      work_on(job);
      const std::lock_guard ended{mutex_};
      --in_hand_;
      job_ended_.notify_one();
    }));
    const std::lock_guard started{mutex_};
    ++in_hand_;
  }
  return claimed > 0;
}

std::size_t Worker::pass() {
  core_.wind_up();
  const std::vector<Job> jobs = find_jobs(concurrency_);
  for (const Job& job : jobs) work_on(job);
  return jobs.size();
}

std::vector<Worker::Job> Worker::find_jobs(std::size_t limit) {
  const std::string owner = core_.lease().owner()->id;
  std::vector<Job> jobs;
  for (std::string& id : core_.due_in_hand()) {
    if (jobs.size() < limit) jobs.push_back({std::move(id), false});
  }
  // A claim whose answer was lost leaves trees that this owner holds without knowing it.
  if (const Millis now = core_.environment().uptime(); now >= next_search_for_strays_) {
    for (std::string& id : core_.store().owned_by(owner)) {
      if (!core_.has_in_hand(id)) jobs.push_back({std::move(id), true});
    }
    next_search_for_strays_ = now + core_.options().lease;
  }
  if (jobs.size() >= limit) return jobs;
  try {
    const DueQuery query{core_.options().name_space, core_.definitions().keys(), limit - jobs.size()};
    for (std::string& id : core_.store().claim_due(owner, query)) jobs.push_back({std::move(id), true});
  } catch (const Error&) {
    next_search_for_strays_ = {};
    throw;
  }
  return jobs;
}

void Worker::work_on(const Job& job) noexcept {
  try {
    Hold hold = job.claimed ? core_.hold_claimed(job.tree) : core_.hold_if_live(job.tree);
    if (!hold) return;
    tend(*hold, stopping_.token());
    hold.release();
  } catch (...) {
    core_.log().warn("the worker could not finish with a scope", Error::from(std::current_exception()),
                     {{"scope", job.tree}});
  }
}

bool Worker::prune() {
  const std::optional<Millis>& retention = core_.options().retention;
  next_pruning_ = core_.environment().uptime() +
                  std::clamp(retention.value_or(kBetweenPrunings), kPoll, kBetweenPrunings);
  if (!retention) return false;
  core_.lease().owner();  // for the store's time
  const bool truncated =
      core_.store().prune(core_.options().name_space, core_.now() - *retention, kPruningBatch).truncated;
  if (truncated) next_pruning_ = {};
  return truncated;
}

std::map<std::string, std::size_t> Worker::missing_handlers(std::size_t limit) {
  std::map<std::string, std::size_t> counts;
  for (const Head& head :
       core_.store().list({.name_space = core_.options().name_space, .attention = true, .limit = limit})) {
    Tree tree{head.id};
    try {
      const std::optional<StoredTree> stored = core_.load(head.id);
      if (!stored) continue;
      tree.read(*stored);
    } catch (const Error& error) {
      if (error.code() == kStoreCorrupt) continue;  // the worker lists it as unreadable
      throw;
    }
    if (head.summary.attention & kOwnerLost) foresee_takeover(tree);
    for (const Receipt& receipt : tree.receipts()) {
      const std::optional<Trouble> trouble = trouble_of(receipt);
      if (trouble && trouble->for_worker && !core_.definitions().find(receipt)) {
        ++counts[handler_key(receipt.record.effect_id, receipt.record.version)];
      }
    }
  }
  return counts;
}

}  // namespace ebb::ledger
