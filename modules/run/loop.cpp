#include <limits>

#include <fmt/core.h>

#include "kernel/checkpoints.hpp"
#include "kernel/journal.hpp"
#include "kernel/steps.hpp"
#include "modules/run/catches.hpp"
#include "modules/run/controllers.hpp"
#include "value/text.hpp"

namespace ebb::modules::run {
namespace {

class Loop final : public InvokedRunnable {
 public:
  explicit Loop(ResourceContext& ctx)
      : max_turns_{ctx.config()["maxIterations"].formula({"inputs"})},
        condition_{ctx.config()["condition"].formula({"inputs", "iteration", "previous"})},
        steps_{ctx.config()["steps"].steps({"inputs", "iteration", "previous"})},
        outputs_{ctx.config()["outputs"].formula({"inputs", "iteration", "previous", "steps"})},
        catches_{ctx} {
    if (max_turns_ || condition_) return;
    throw Error{"INVALID_LOOP", "at least one of condition or maxIterations is required"};
  }

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const kernel::JournalSegment body;
    return catches_.around(inputs, [&] { return repeat(inputs, turn_limit(ctx, inputs)); });
  }

 private:
  double turn_limit(const ResourceContext& ctx, const Value& inputs) const {
    if (!max_turns_) return std::numeric_limits<double>::infinity();
    const Value limit = kernel::decide("maxIterations", [&] { return max_turns_(inputs); });
    if (limit.is_number() && limit.as_double() >= 0) return limit.as_double();
    throw Error{"INVALID_LOOP",
                fmt::format("Run.Loop '{}': maxIterations must resolve to a non-negative number, not {}",
                            ctx.name(), to_text(limit))};
  }

  Value repeat(const Value& inputs, double limit) const {
    kernel::LoopCheckpoints checkpoints;
    Value previous = checkpoints.state();
    std::int64_t turn = checkpoints.first_turn();
    for (; static_cast<double>(turn) < limit; ++turn) {
      checkpoints.before_turn(turn, [&] { return previous; });
      const Value iteration = turn;
      const auto goes_on = [&] { return condition_.permits(inputs, iteration, previous); };
      if (condition_ && !kernel::decide("condition", goes_on).as_bool()) break;
      kernel::pace_loop(turn);
      previous = steps_(inputs, iteration, previous);
    }
    Value steps = turn > 0 ? previous : Map{};
    return outputs_ ? outputs_(inputs, Value{turn}, previous, steps) : steps;
  }

  Formula max_turns_;
  Formula condition_;
  StepList steps_;
  Formula outputs_;
  Catches catches_;
};

}  // namespace

void add_loop(Registry& registry) { registry.add_controller<Loop>("run/Loop"); }

}  // namespace ebb::modules::run
