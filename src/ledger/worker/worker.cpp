#include "ledger/worker/worker.hpp"

#include <algorithm>

#include "ledger/worker/history.hpp"
#include "ledger/worker/visit.hpp"

namespace ebb::ledger {
namespace {

constexpr Millis kPoll{100};
/// Polling is most of what an idle process costs.
constexpr Millis kPollWhenIdle{250};
constexpr Millis kIdleAfter{10'000};
constexpr Millis kPauseAfterFailure{500};
constexpr Millis kLongestBriskVisit{1000};
constexpr Millis kBetweenPrunings{60'000};
constexpr std::size_t kPruningBatch = 200;

}  // namespace

Worker::~Worker() { stop(); }

void Worker::start() {
  task_ = io::spawn([this] { run(); });
  if (core_.history()) history_task_ = io::spawn([this] { apply_history(); });
}

void Worker::stop() {
  stopping_.cancel("The worker is stopping");
  woken_.set();
}

void Worker::finish(Millis limit) {
  stopping_.cancel_after(limit);
  finishing_ = true;
  woken_.set();
  task_.join();
  ending_.cancel();
  history_task_.join();
}

// Apart from the visits, which a journal that is slow to answer must not hold up.
void Worker::apply_history() {
  ScopeHistory history{core_};
  const auto pass = [&] { return history.pass(stopping_.token()); };
  keep_applying_history(core_.history().value(), pass, core_.log(), ending_.token());
}

void Worker::run() {
  core_.lease().add_worker();
  bool is_announced = false;
  bool failing = false;
  Millis last_busy = core_.environment().uptime();
  for (;;) {
    woken_.reset();
    if (stopping_.token().is_cancelled() || core_.options().shutdown.is_cancelled()) break;
    const bool finishing = finishing_;
    const Millis now = core_.environment().uptime();
    Millis pause = now - last_busy < kIdleAfter ? kPoll : kPollWhenIdle;
    try {
      if (!std::exchange(is_announced, true)) core_.lease().announce_workers();
      const bool more_to_prune = now >= next_pruning_ && prune();
      if (dispatch() || more_to_prune) pause = {};
      if (!in_hand_.empty()) last_busy = now;
      if (std::exchange(failing, false)) core_.log().info("the ledger's worker reaches its store again");
    } catch (...) {
      if (!std::exchange(failing, true)) {
        core_.log().warn("the ledger's worker cannot reach its store, and keeps trying",
                         Error::from(std::current_exception()));
      }
      finder_.look_for_strays();
      pause = kPauseAfterFailure;
    }
    if (pause == Millis::zero()) continue;
    if (finishing && (failing || in_hand_.empty())) break;
    core_.environment().wait(woken_, pause);
  }
  in_hand_.clear();
  core_.lease().remove_worker();
}

bool Worker::dispatch() {
  // Waiting for half of the places lets one claim, and so one commit, serve many trees.
  const auto wanted = static_cast<std::ptrdiff_t>((limits_.concurrency + 1) / 2);
  ends_awaited_ = wanted;
  Places places = free_places();
  const auto free = static_cast<std::ptrdiff_t>(places.in_all);
  if (free < wanted && ends_awaited_.fetch_sub(free) > free) {
    core_.environment().wait(woken_, kPoll);
    places = free_places();
  }
  ends_awaited_ = 0;
  if (places.in_all == 0 || stopping_.token().is_cancelled()) return true;

  std::vector<Job> jobs;
  std::exception_ptr failure;
  try {
    finder_.find(places, jobs);
  } catch (...) {
    failure = std::current_exception();
  }
  const bool has_claimed = std::ranges::any_of(jobs, &Job::claimed);
  for (Job& job : jobs) begin(std::move(job));
  if (failure) std::rethrow_exception(failure);
  return has_claimed;
}

Places Worker::free_places() {
  std::erase_if(in_hand_, [](const InHand& job) { return job.has_ended.load(); });
  const Millis now = core_.environment().uptime();
  const auto brisk = static_cast<std::size_t>(std::ranges::count_if(
      in_hand_, [&](const InHand& job) { return now - job.since < kLongestBriskVisit; }));
  const auto left_of = [](std::size_t limit, std::size_t taken) { return limit - std::min(limit, taken); };

  // Neither what has hung nor a flood of new work, which may be about to, can take the last places.
  const auto [concurrency, slow] = limits_;
  const std::size_t in_all =
      std::min(left_of(concurrency, brisk), left_of(concurrency + slow, in_hand_.size()));
  return {.in_all = in_all,
          .for_untried = std::min(in_all, left_of(concurrency + slow / 2, in_hand_.size())),
          .for_hung = std::min(in_all, left_of((concurrency + slow + 1) / 2, in_hand_.size()))};
}

void Worker::begin(Job job) {
  std::list<InHand> added(1);
  InHand& in_hand = added.front();
  in_hand.since = core_.environment().uptime();
  in_hand.task = io::spawn_on(next_loop_++, [this, &in_hand, job = std::move(job)] {
    work_on(job);
    in_hand.has_ended = true;
    if (--ends_awaited_ == 0) woken_.set();
  });
  in_hand_.splice(in_hand_.end(), added);
}

std::size_t Worker::pass() {
  core_.hand_over_lost_trees();
  std::vector<Job> jobs;
  try {
    finder_.find({limits_.concurrency, limits_.concurrency, limits_.concurrency}, jobs);
  } catch (...) {
    finder_.look_for_strays();
    throw;
  }
  for (const Job& job : jobs) work_on(job);
  return jobs.size();
}

void Worker::work_on(const Job& job) noexcept {
  try {
    Hold hold = job.claimed ? core_.hold_claimed(job.tree) : core_.hold_if_live(job.tree);
    if (!hold) return;
    Permits permits{core_.pacer(), job.prepaid};
    Lock lock = hold->lock();
    visit(*hold, lock, permits, stopping_.token());
    lock.unlock();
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

}  // namespace ebb::ledger
