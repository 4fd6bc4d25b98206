#include <optional>

#include "kernel/host.hpp"
#include "kernel/steps.hpp"
#include "modules/effect/run_scopes.hpp"
#include "modules/run/controllers.hpp"

namespace ebb::modules::run {
namespace {

class Sequence final : public InvokedRunnable {
 public:
  explicit Sequence(ResourceContext& ctx) : outputs_{ctx.config()["outputs"].formula({"inputs", "steps"})} {
    if (!kernel::declaration_of(ctx).inner_scope) body_.emplace(ctx.config());
    if (ctx.config()["effects"].flag()) scopes_.emplace(ctx);
  }

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    return scopes_ ? scopes_->run([&] { return result_of(ctx, inputs); }) : result_of(ctx, inputs);
  }

 private:
  Value result_of(ResourceContext& ctx, const Value& inputs) const {
    // With a `with:`, the references lead to new instances in each run.
    Value steps = body_ ? body_->run(inputs)
                        : ctx.with_scope([&](const Config& scoped) { return Body{scoped}.run(inputs); });
    return outputs_ ? outputs_(inputs, steps) : steps;
  }

  class Body {
   public:
    explicit Body(const Config& config) : steps_{config["steps"].steps({"inputs"})} {
      for (const Config& target : config["targets"].items()) targets_.push_back(target.ref());
    }

    Value run(const Value& inputs) const {
      for (const Ref& target : targets_) kernel::run_target(target);
      return steps_(inputs);
    }

   private:
    std::vector<Ref> targets_;
    StepList steps_;
  };

  std::optional<Body> body_;
  Formula outputs_;
  std::optional<effect::RunScopes> scopes_;
};

}  // namespace

void add_sequence(Registry& registry) { registry.add_controller<Sequence>("run/Sequence"); }

}  // namespace ebb::modules::run
