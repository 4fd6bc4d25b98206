#include "modules/run/fan_out.hpp"

#include <deque>

#include "context/reporting.hpp"
#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "kernel/failure.hpp"
#include "kernel/journal.hpp"
#include "kernel/steps.hpp"

namespace ebb::modules::run {
namespace {

// All its fibers share one loop, so only waits need a lock.
class FanOut {
 public:
  FanOut(const NextItem& next, std::int64_t limit, const HandleItem& handle)
      : next_{next}, handle_{handle}, spare_workers_{limit - 1} {}

  void run() {
    work();
    // A worker adds another only while it runs, so the list is complete when the last has been joined.
    for (; !workers_.empty(); workers_.pop_front()) workers_.front().join();
    if (failure_) abandon_parked_items();
    if (failure_ || suspension_) std::rethrow_exception(failure_ ? failure_ : suspension_);
  }

 private:
  static void abandon_parked_items() {
    kernel::throw_if_run_is_halted();
    if (const kernel::JournalPlace* place = kernel::JournalPlace::current())
      place->journal.abandon_waits(place->path);
  }

  void work() {
    while (!exhausted_ && !failure_) {
      try {
        handle_next();
      } catch (...) {
        const bool parked = kernel::is_suspension(Error::from(std::current_exception()));
        std::exception_ptr& first = parked ? suspension_ : failure_;
        if (!first) {
          first = std::current_exception();
        } else if (Evidence* evidence = evidence_of(context_)) {
          evidence->add_dropped(std::current_exception(), first);
        }
      }
    }
  }

  void handle_next() {
    std::unique_lock lock{source_mutex_};
    if (exhausted_ || failure_) return;
    const std::optional<Value> item = next_();
    exhausted_ = !item;
    if (!item) return;
    const std::int64_t index = taken_++;
    lock.unlock();
    kernel::pace_loop(index);
    add_worker();
    handle_(*item, index);
  }

  // One for each item taken, so a high limit costs no more fibers than there are items.
  void add_worker() {
    if (spare_workers_ == 0) return;
    --spare_workers_;
    workers_.push_back(io::spawn([this] {
      const ContextScope scope{context_};
      work();
    }));
  }

  const NextItem& next_;
  const HandleItem& handle_;
  const InvokeContext& context_ = InvokeContext::current();
  std::int64_t spare_workers_;
  std::deque<io::Task> workers_;
  io::Mutex source_mutex_;
  std::int64_t taken_ = 0;
  bool exhausted_ = false;
  std::exception_ptr failure_;
  std::exception_ptr suspension_;
};

}  // namespace

void fan_out(const NextItem& next, std::int64_t limit, const HandleItem& handle) {
  // From a plain thread each worker would be a thread too.
  FanOut{next, io::on_fiber() ? limit : 1, handle}.run();
}

}  // namespace ebb::modules::run
