// Local.Resumer: takes up the runs that are due, many at a time.
#include <algorithm>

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
            [&] { return Done{store.signals().due.listen({}, [this](const auto&) { look_again_.set(); })}; })
        .effect("hear from other processes",
                [&] { return Done{ctx.spawn([&] { store.listen(ctx.log()); })}; })
        .effect("poll", [&] { return Done{ctx.spawn([&] { poll(workflow, ctx.log()); })}; });
  }

 private:
  static constexpr std::size_t kMostAtOnce = 256;
  /// Keeps a run that is interrupted at once, or locked by another process, from making this spin.
  static constexpr std::chrono::milliseconds kShortestPause{10};

  void poll(Workflow& workflow, const Logger& log) {
    const CancellationToken& stop = InvokeContext::current().cancellation();
    for (;;) {
      look_again_.reset();
      std::chrono::milliseconds pause = interval_;
      try {
        pause = std::min(pause, resume_due(workflow).value_or(pause));
      } catch (const Error& error) {
        stop.throw_if_cancelled();
        log.warn("the journal could not be searched for due runs", error);
      }
      io::sleep_for(kShortestPause, stop);
      look_again_.wait_until(io::after(pause - kShortestPause), stop);
    }
  }

  /// Returns how long there is nothing more to do, if it knows.
  std::optional<std::chrono::milliseconds> resume_due(Workflow& workflow) {
    const std::size_t room = kMostAtOnce - in_hand_;
    if (room == 0) return std::nullopt;
    for (RunRecord& run : workflow.store().claim_due(workflow.name(), room)) {
      ++in_hand_;
      workflow.start(std::move(run), false, [this] {
        if (in_hand_-- == kMostAtOnce) look_again_.set();
      });
    }
    return workflow.store().time_until_due(workflow.name());
  }

  Ref workflow_;
  std::chrono::milliseconds interval_;
  std::atomic<std::size_t> in_hand_ = 0;
  io::Event look_again_;
};

}  // namespace

void add_resumer(Registry& registry) { registry.add_controller<Resumer>("durable-local/Resumer"); }

}  // namespace ebb::modules::durable_local
