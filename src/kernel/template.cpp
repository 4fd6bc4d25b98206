#include "kernel/template.hpp"

#include "kernel/host.hpp"
#include "kernel/instance.hpp"
#include "kernel/journal.hpp"
#include "kernel/live_module.hpp"

namespace ebb::kernel {

TemplateController::TemplateController(const Instance& instance)
    : self_{instance.lineage().implementers_self(instance)} {}

Chain TemplateController::init(ResourceContext& ctx) {
  return ctx.effect("create the template's resources", [this, &ctx](Steps& steps) {
    const Lineage& lineage = Instance::of(ctx).lineage();
    children_.emplace(*lineage.kind().body, lineage.definer().scope(), &self_, Instance::of(ctx))
        .initialise(steps);
    bind(lineage.kind());
  });
}

void TemplateController::bind(const manifest::Kind& kind) {
  LiveScope& scope = children_->scope;
  for (const manifest::Kind::Delegate& delegate : kind.delegates) {
    const std::array by_verb{&invoke_, &run_, &provide_, &mount_};
    *by_verb[static_cast<std::size_t>(delegate.verb)] = Ref{*scope.instance_of(*delegate.target)};
  }
  if (kind.inputs) inputs_ = Config{*kind.inputs, scope.lexical()}.formula({"inputs"});
  if (kind.result) result_ = Config{*kind.result, scope.lexical()}.formula({"inputs", "result"});
}

Chain TemplateController::run(ResourceContext& ctx) {
  return ctx.effect("run the template's resource", [this, &ctx](Steps& steps) {
    // First, so that a failure half way stops the Services that had started by then.
    if (declaration_of(ctx).kind->capability == manifest::Capability::Service) {
      steps.yield([this, &ctx, since = Roster::now()] {
        throw_if_refused(self_.name, stop_services_inside(Instance::of(ctx), since));
      });
    }
    if (run_) {
      run_.run();
    } else if (invoke_) {
      delegate(invoke_, Map{});
    }
  });
}

Value TemplateController::invoke(ResourceContext& ctx, const Value& inputs) {
  return invoke_ ? delegate(invoke_, inputs) : Controller::invoke(ctx, inputs);
}

Value TemplateController::invoke_with_key(ResourceContext&, const HandedKey& key, const Value& inputs) {
  return map_result(inputs, Instance::of(invoke_).invoke(map_inputs(inputs), {.key = &key}));
}

Value TemplateController::provide(ResourceContext& ctx) {
  return provide_ ? delegate(provide_, Map{}) : Controller::provide(ctx);
}

Value TemplateController::delegate(const Ref& target, const Value& inputs) const {
  const bool provides = declaration_of(target).kind->capability == manifest::Capability::Provider;
  return map_result(inputs, provides ? target.provide() : target.invoke(map_inputs(inputs)));
}

Value TemplateController::map_result(const Value& inputs, Value result) const {
  if (!result_) return result;
  note_call_was_answered();
  return result_(inputs, result);
}

}  // namespace ebb::kernel
