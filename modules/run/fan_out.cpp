#include "modules/run/fan_out.hpp"

#include <deque>
#include <map>

#include <fmt/core.h>

#include "context/reporting.hpp"
#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "kernel/checkpoints.hpp"
#include "kernel/failure.hpp"
#include "kernel/journal.hpp"
#include "kernel/steps.hpp"

namespace ebb::modules::run {
namespace {

// All its fibers share one loop, so only waits need a lock.
class FanOut {
 public:
  FanOut(const NextItem& next, const FanOutOptions& options, const HandleItem& handle)
      : next_{next},
        handle_{handle},
        // From a plain thread each worker would be a thread too.
        spare_workers_{io::on_fiber() ? options.concurrency - 1 : 0},
        max_in_flight_{options.max_in_flight} {
    if (!options.needs_results) finished_.emplace();
  }

  void run() {
    work();
    // Nothing waits between the last join and the cancellation, so no worker is added after it.
    for (; !workers_.empty(); workers_.pop_front()) workers_.front().join();
    stop_watching_.cancel();
    watcher_.join();
    if (failure_ && place_) interrupt_begun_items();
    if (failure_) std::rethrow_exception(failure_);
    if (parked_.empty()) return;
    if (finished_) finished_->store();
    std::rethrow_exception(suspension_);
  }

 private:
  /// Values by their index.
  using Items = std::map<std::int64_t, Value>;
  using Item = std::pair<std::int64_t, Value>;

  void work() {
    for (bool has_more = true; has_more && !failure_;) {
      try {
        has_more = handle_next();
      } catch (...) {
        fail(std::current_exception());
      }
    }
    ++spare_workers_;
  }

  bool handle_next() {
    const std::optional<Item> item = take();
    if (!item) return false;
    const auto& [index, value] = *item;
    kernel::pace_loop(index);
    add_worker();
    try {
      const kernel::JournalSegment branch{index};
      handle_(value, index);
    } catch (const Error& error) {
      if (!kernel::is_suspension(error)) throw;
      park(*item);
      return true;
    }
    --in_flight_;
    if (finished_) finished_->add(index);
    return true;
  }

  std::optional<Item> take() {
    const std::lock_guard lock{source_mutex_};
    if (failure_) return std::nullopt;
    if (woken_.empty()) return take_from_source(in_flight_ < max_in_flight_);
    auto woken = woken_.extract(woken_.begin());
    return Item{woken.key(), std::move(woken.mapped())};
  }

  /// An item that an earlier execution began is always taken.
  std::optional<Item> take_from_source(bool may_begin) {
    while (!exhausted_) {
      const bool has_ended = finished_ && finished_->contains(taken_);
      if (!has_ended && !may_begin && !(place_ && place_->journal.has_entries_inside(path_of(taken_)))) break;
      std::optional<Value> value = next_();
      exhausted_ = !value;
      if (!value) break;
      const std::int64_t index = taken_++;
      if (has_ended) continue;
      ++in_flight_;
      return Item{index, *std::move(value)};
    }
    return std::nullopt;
  }

  // One for each item taken, so a high limit costs no more fibers than there are items.
  void add_worker() {
    if (spare_workers_ == 0 || !io::on_fiber()) return;
    --spare_workers_;
    workers_.push_back(io::spawn([this] {
      const ContextScope scope{context_};
      work();
    }));
  }

  // An interruption only echoes another item's failure, if there is one.
  void fail(const std::exception_ptr& error) {
    const bool explains_more = failure_ && kernel::is_interruption(Error::from(failure_)) &&
                               !kernel::is_interruption(Error::from(error));
    if (!failure_ || explains_more) {
      failure_ = error;
    } else if (Evidence* evidence = evidence_of(context_)) {
      evidence->add_dropped(error, failure_);
    }
  }

  /// Call it while handling the item's suspension.
  void park(const Item& item) {
    suspension_ = std::current_exception();
    parked_.insert(item);
    kernel::throw_if_run_is_halted();
    if (place_ && io::on_fiber() && !watcher_.joinable()) watcher_ = io::spawn([this] { watch(); });
  }

  void watch() {
    try {
      for (;;) {
        place_->journal.watch_waits(place_->path, stop_watching_.token());
        stop_watching_.token().throw_if_cancelled();
        wake_items();
      }
    } catch (const Error&) {
      // ignored: the fan-out has ended, or the run has halted, which its workers find for themselves
    }
  }

  void wake_items() {
    for (auto item = parked_.begin(); item != parked_.end() && !failure_;) {
      const auto current = item++;
      if (!place_->journal.wake(path_of(current->first))) continue;
      woken_.insert(parked_.extract(current));
      add_worker();
    }
  }

  // Each runs its `finally` and rolls back its boundaries, even if a timeout has cancelled the caller.
  void interrupt_begun_items() {
    kernel::throw_if_run_is_halted();
    const ContextScope uncancelled{context_.with_cancellation(place_->journal.shutdown())};
    Items begun = std::move(parked_);
    begun.merge(woken_);
    while (std::optional<Item> item = take_from_source(false)) begun.insert(*std::move(item));
    place_->journal.abandon_waits(place_->path);
    for (const auto& [index, value] : begun) {
      try {
        const kernel::JournalSegment branch{index};
        kernel::JournalPlace& place = *kernel::JournalPlace::current();
        place.on_calls.is_abandoned = place.on_waits.is_abandoned = true;
        handle_(value, index);
      } catch (...) {
        kernel::throw_if_run_is_halted();
        fail(std::current_exception());
      }
    }
  }

  std::string path_of(std::int64_t index) const { return fmt::format("{}/{}", place_->path, index); }

  const NextItem& next_;
  const HandleItem& handle_;
  const InvokeContext& context_ = InvokeContext::current();
  kernel::JournalPlace* place_ = kernel::JournalPlace::current();
  std::int64_t spare_workers_;
  std::int64_t max_in_flight_;
  std::deque<io::Task> workers_;
  io::Mutex source_mutex_;
  std::int64_t taken_ = 0;
  std::int64_t in_flight_ = 0;
  bool exhausted_ = false;
  std::exception_ptr failure_;

  std::optional<kernel::FinishedItems> finished_;
  Items parked_;
  Items woken_;
  std::exception_ptr suspension_;
  CancellationSource stop_watching_;
  io::Task watcher_;
};

}  // namespace

void fan_out(const NextItem& next, const FanOutOptions& options, const HandleItem& handle) {
  FanOut{next, options, handle}.run();
}

}  // namespace ebb::modules::run
