// Local.Resumer: takes up the runs that are due, many at a time.
#include <algorithm>
#include <atomic>
#include <memory>

#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "modules/durable-local/workflow.hpp"

namespace ebb::modules::durable_local {
namespace {

class Resumer final : public Controller {
 public:
  explicit Resumer(ResourceContext& ctx)
      : workflow_{ctx.config()["workflow"].ref()}, interval_{ctx.config()["interval"].duration()} {}

  Chain run(ResourceContext& ctx) override {
    Workflow& workflow = workflow_.as<Workflow>();
    Store& store = workflow.store();
    return ctx.effect("keep the application up", [&] { return Done{ctx.acquire_hold()}; })
        .effect(
            "hear of due runs",
            [&] {
              return Done{store.signals().due.listen({}, [this](const auto&) { shared_->look_again.set(); })};
            })
        .effect("hear from other processes",
                [&] {
                  return Done{ctx.spawn([&] {
                    store.tables().database().listen([&] { store.signals().due.raise({}); }, ctx.log());
                  })};
                })
        .effect("poll", [&] { return Done{ctx.spawn([&] { poll(workflow, ctx.log()); })}; });
  }

 private:
  static constexpr std::size_t kMostAtOnce = 256;
  /// Keeps a run that is interrupted at once, or locked by another process, from making this spin.
  static constexpr std::chrono::milliseconds kShortestPause{10};

  void poll(Workflow& workflow, const Logger& log) {
    const CancellationToken& stop = InvokeContext::current().cancellation();
    for (;;) {
      shared_->look_again.reset();
      std::chrono::milliseconds pause = interval_;
      try {
        pause = std::min(pause, resume_due(workflow).value_or(pause));
      } catch (const Error& error) {
        stop.throw_if_cancelled();
        log.warn("the journal could not be searched for due runs", error);
      }
      io::sleep_for(kShortestPause, stop);
      shared_->look_again.wait_until(io::after(pause - kShortestPause), stop);
    }
  }

  /// Returns how long there is nothing more to do, if it knows.
  std::optional<std::chrono::milliseconds> resume_due(Workflow& workflow) {
    const std::size_t room = kMostAtOnce - shared_->in_hand;
    if (room == 0) return std::nullopt;
    auto [due, pause] = workflow.runner().claim_due(room);
    const std::size_t room_left = room - due.size();
    start_all(workflow, std::move(due));
    if (room_left == 0 || io::Clock::now() < next_search_for_held_) return pause;

    std::vector<ClaimedRun> held = workflow.runner().claim_held(room_left);
    const bool may_have_more = held.size() == room_left;
    start_all(workflow, std::move(held));
    if (may_have_more) return kShortestPause;
    next_search_for_held_ = io::after(interval_);
    return pause;
  }

  void start_all(Workflow& workflow, std::vector<ClaimedRun> runs) {
    for (ClaimedRun& run : runs) {
      ++shared_->in_hand;
      workflow.start(std::move(run), [shared = shared_] {
        if (shared->in_hand-- == kMostAtOnce) shared->look_again.set();
      });
    }
  }

  /// The runs in hand belong to the workflow, and may outlive a resumer that is in a `with:`.
  struct SharedWithRuns {
    std::atomic<std::size_t> in_hand = 0;
    io::Event look_again;
  };

  Ref workflow_;
  std::chrono::milliseconds interval_;
  io::Deadline next_search_for_held_{};
  std::shared_ptr<SharedWithRuns> shared_ = std::make_shared<SharedWithRuns>();
};

}  // namespace

void add_resumer(Registry& registry) { registry.add_controller<Resumer>("durable-local/Resumer"); }

}  // namespace ebb::modules::durable_local
