#include <algorithm>
#include <climits>

#include <fmt/core.h>

#include "context/reporting.hpp"
#include "kernel/hosts/chains.hpp"
#include "kernel/hosts/controller_file.hpp"
#include "kernel/hosts/controllers.hpp"
#include "kernel/hosts/hosted_resource.hpp"
#include "kernel/hosts/named_methods.hpp"
#include "kernel/instance.hpp"
#include "kernel/kernel.hpp"
#include "kernel/live_module.hpp"

namespace ebb::kernel::hosts {
namespace {

Error lacks(std::string_view method, ResourceContext& ctx) {
  return {"ERR_RESOURCE_NOT_INVOKABLE",
          fmt::format("the controller of {} has no method `{}`", Instance::of(ctx).locate(), method)};
}

void close_resource(Instance& instance, const std::shared_ptr<HostedResource>& resource) {
  resource->close();
  if (instance.created()) return;
  // No controller keeps it through the drain, and it must not wait here for the work that the drain cancels.
  resource->leave();
  if (resource->uses().count() > 0) instance.linger([resource] { resource->uses().wait(); });
}

class FileController final : public Controller, public NamedMethods {
 public:
  FileController(ResourceContext& ctx, const ControllerFile& file) {
    Instance& instance = Instance::of(ctx);
    resource_ = std::make_shared<HostedResource>(
        ctx, instance.kernel().hosts().host_of(file.path, instance.scope().module().log(),
                                               std::bind_front(&ControllerFile::launch, &file)));
    // The first effect, so that the host knows the resource until its last inverse has run.
    const auto inverse = [&instance, resource = resource_] { close_resource(instance, resource); };
    ctx.effect("live in its host", [&] { return Done{inverse}; }).perform();
    const Value created = resource_->create(file.export_name ? Value{*file.export_name} : Value{});
    if (!created["methods"].is_list())
      throw Error{kProtocolBroken, "the answer to `controller.create` needs a list of `methods`"};
    methods_ = created["methods"].as_list();
    if (const Value& priority = created["teardownPriority"]; !priority.is_null())
      teardown_priority_ = static_cast<int>(std::clamp<std::int64_t>(priority.as_int(), INT_MIN, INT_MAX));
  }

  Chain init(ResourceContext& ctx) override {
    return has("init") ? chain_from("controller.init", ctx) : Chain{};
  }
  Chain run(ResourceContext& ctx) override {
    return has("run") ? chain_from("controller.run", ctx) : Chain{};
  }

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    if (has("invoke")) return resource_->invoke(inputs);
    if (declaration_of(ctx).kind->capability == manifest::Capability::Runnable)
      return Controller::invoke(ctx, inputs);
    throw lacks("invoke", ctx);
  }

  Value provide(ResourceContext& ctx) override {
    if (!has("provide")) throw lacks("provide", ctx);
    return resource_->call("controller.provide");
  }

  Map snapshot() const override {
    const Value published = has("snapshot") ? resource_->call("controller.snapshot") : Value{};
    return published.is_null() ? Map{} : published.as_map();
  }

  int teardown_priority() const override { return teardown_priority_; }

  bool has(std::string_view method) const override { return std::ranges::count(methods_, Value{method}) > 0; }

  Value call(std::string_view method, const Value& inputs) override {
    if (Evidence* evidence = evidence_of(InvokeContext::current())) evidence->add_unreported_work();
    return resource_->invoke(inputs, fmt::format("controller.{}", method));
  }

 private:
  Chain chain_from(std::string_view method, ResourceContext& ctx) {
    const Value chain = resource_->call(method);
    return chain.is_null() ? Chain{} : std::make_shared<HostsChain>(resource_->connection(), chain)->on(ctx);
  }

  std::shared_ptr<HostedResource> resource_;
  List methods_;
  int teardown_priority_ = 0;
};

}  // namespace

std::unique_ptr<Controller> make_file_controller(ResourceContext& ctx, const manifest::Kind& kind) {
  return std::make_unique<FileController>(ctx, ControllerFile::of(kind));
}

}  // namespace ebb::kernel::hosts
