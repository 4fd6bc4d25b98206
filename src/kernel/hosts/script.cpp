#include "context/reporting.hpp"
#include "kernel/hosts/controllers.hpp"
#include "kernel/hosts/hosted_resource.hpp"
#include "kernel/instance.hpp"
#include "kernel/kernel.hpp"
#include "kernel/live_module.hpp"

namespace ebb::kernel::hosts {
namespace {

Error without_doubt(const Error& error) {
  return {
      error.code(),
      error.message(),
      {.data = error.data(),
       .cause = error.cause() ? std::make_exception_ptr(without_doubt(Error::from(error.cause()))) : nullptr,
       .place = error.place()}};
}

class Script final : public Controller {
 public:
  Script(ResourceContext& ctx, const Interpreter& interpreter, ScriptReach reach)
      : instance_{Instance::of(ctx)},
        interpreter_{interpreter},
        reach_{reach},
        text_{std::make_shared<ScriptText>(ctx.config()["code"], instance_.locate())} {
    in_usable_host();
  }

  Value invoke(ResourceContext&, const Value& inputs) override {
    const InvokeContext& context = InvokeContext::current();
    Value result;
    try {
      result = call(inputs);
    } catch (const Error& error) {
      if (reach_ == ScriptReach::Nothing && error.in_doubt()) throw_unsent(without_doubt(error));
      throw;
    }
    report_answer(reach_ == ScriptReach::World ? Mark::Applied : Mark::None);
    // A late result is no result, except to a change, which needs to know what happened.
    if (!context.inside_change()) context.cancellation().throw_if_cancelled();
    return result;
  }

 private:
  Value call(const Value& inputs) {
    const std::shared_ptr<HostedResource> resource = in_usable_host();
    try {
      return resource->invoke(inputs);
    } catch (const HostGone& gone) {
      if (!gone.is_of(*resource->connection())) throw;
    }
    return in_usable_host()->invoke(inputs);
  }

  std::shared_ptr<HostedResource> in_usable_host() {
    replacing_.lock(InvokeContext::current().cancellation());
    const std::lock_guard lock{replacing_, std::adopt_lock};
    if (resource_ && resource_->connection()->is_usable()) return resource_;
    auto resource = std::make_shared<HostedResource>(
        instance_,
        instance_.kernel().hosts().host_of(std::string{interpreter_.language},
                                           instance_.scope().module().log(),
                                           std::bind_front(&Interpreter::launch, &interpreter_)),
        CallOptions{.script = text_, .only_reads = reach_ == ScriptReach::Nothing});
    try {
      resource->create({});
    } catch (const Error& error) {
      throw_unsent(without_doubt(error));  // it was only being compiled
    }
    return resource_ = std::move(resource);
  }

  Instance& instance_;
  const Interpreter& interpreter_;
  ScriptReach reach_;
  std::shared_ptr<const ScriptText> text_;
  io::Mutex replacing_;
  std::shared_ptr<HostedResource> resource_;
};

}  // namespace

std::unique_ptr<Controller> make_script(ResourceContext& ctx, const Interpreter& interpreter,
                                        ScriptReach reach) {
  return std::make_unique<Script>(ctx, interpreter, reach);
}

}  // namespace ebb::kernel::hosts
