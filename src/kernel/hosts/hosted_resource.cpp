#include "kernel/hosts/hosted_resource.hpp"

#include <fmt/core.h>

#include "kernel/host.hpp"
#include "kernel/hosts/chains.hpp"
#include "kernel/hosts/messages.hpp"
#include "kernel/hosts/replayed_calls.hpp"
#include "value/text.hpp"

namespace ebb::kernel::hosts {

HostedResource::HostedResource(ResourceContext& ctx, std::shared_ptr<Connection> connection,
                               CallOptions options)
    : ctx_{ctx},
      connection_{std::move(connection)},
      options_{std::move(options)},
      number_{connection_->add(*this)} {}

HostedResource::~HostedResource() {
  leave();
  uses_.wait();
  release_holds();
}

Value HostedResource::create(const Value& export_name) {
  const Value config =
      options_.script ? Map{{"code", options_.script->code()}} : config_.lend(ctx_.config(), values());
  return call("controller.create", {{"export", export_name},
                                    {"self", handle_record(ctx_.self())},
                                    {"directory", declaration_of(ctx_).module->directory.string()},
                                    {"config", config}});
}

Value HostedResource::call(std::string_view method, Map params) {
  params.set("resource", number_);
  return connection_->call(method, std::move(params), options_);
}

Value HostedResource::invoke(const Value& inputs, std::string_view method) {
  CallOptions options = options_;
  options.inputs = &inputs;
  return connection_->call(method, {{"resource", number_}}, options);
}

void HostedResource::close() {
  const std::lock_guard lock{mutex_};
  is_closed_ = true;
}

bool HostedResource::is_dispatch(std::string_view method, const Value& params) const {
  if (method == "field.evaluate") return config_.is_steps(params["field"]);
  return method == "ref.invoke" || method == "ref.run" || method == "zone.open";
}

// From a thread pool or a queue, it would run outside its caller's boundary and zones, and nobody would know.
// What a Service's listeners start has no caller.
void HostedResource::require_context(std::string_view method, const Value& params) const {
  const manifest::Resource& declaration = declaration_of(ctx_);
  if (params["root"] == true || declaration.kind->capability == manifest::Capability::Service) return;
  if (!is_dispatch(method, params) && !method.starts_with("zone.")) return;
  throw Error{
      "ERR_CONTEXT_MISSING",
      fmt::format("{} acts outside any of its calls: pass on the call's context, or the root context for "
                  "work that belongs to no call",
                  declaration.describe())};
}

Value HostedResource::answer(std::string_view method, const Value& params,
                             const std::shared_ptr<Failures>& failures) {
  if (method.starts_with("ref.")) return use_ref(method, params);
  if (method == "field.evaluate") {
    const Value names = values().read(params["names"]);
    if (config_.is_steps(params["field"])) require_same_steps(params["field"], names);
    return values().write(config_.evaluate(params["field"], names.is_null() ? Map{} : names.as_map()));
  }
  // A body's own exception must find its way back, also where no call is around it.
  const auto shared_failures = [&] { return failures ? failures : std::make_shared<Failures>(); };
  if (method == "chain.perform") return Map{{"performed", perform(params, shared_failures())}};
  if (method == "chain.dispose") {
    dispose(params["performed"]);
  } else if (method == "zone.open") {
    open_zone(params, shared_failures());
  } else if (method == "status.set") {
    ctx_.set_status(values().read(params["status"]));
  } else {
    return find_zones(method, params);
  }
  return {};
}

Value HostedResource::use_ref(std::string_view method, const Value& params) {
  const Ref& target = config_.ref(params["ref"]);
  if (method == "ref.provide") return values().write(target.provide());
  if (method == "ref.snapshot") return values().write(target.snapshot());
  if (method == "ref.handle") return handle_record(target.handle());
  const Value inputs = values().read(params["inputs"]);
  require_same_call(target, inputs);
  if (method == "ref.invoke") return values().write(target.invoke(inputs));
  target.run();
  return {};
}

Value HostedResource::perform(const Value& chain, const std::shared_ptr<Failures>& failures) {
  const auto hosts_chain = std::make_shared<HostsChain>(connection_, chain, failures);
  Dispose dispose = hosts_chain->on(ctx_).perform().dispose;
  if (!hosts_chain->has_given_an_inverse()) return {};
  const std::lock_guard lock{mutex_};
  performed_.emplace(++last_performed_, std::move(dispose));
  return last_performed_;
}

void HostedResource::dispose(const Value& performed) {
  std::unique_lock lock{mutex_};
  const auto entry = performed_.extract(performed.as_int());
  lock.unlock();
  if (entry) entry.mapped()();
}

void HostedResource::open_zone(const Value& params, const std::shared_ptr<Failures>& failures) {
  ctx_.with_zone(params["slot"].as_string(), [&](const InvokeContext&, const ZoneEntry& entry) {
    return connection_->call("body.run", {{"body", params["body"]}, {"entry", entry_record(entry)}},
                             {.failures = failures});
  });
}

Value HostedResource::find_zones(std::string_view method, const Value& params) {
  const InvokeContext& context = InvokeContext::current();
  const std::string_view field = params["field"].is_null() ? "" : params["field"].as_string();
  if (method == "zone.require") return entry_record(ctx_.require_zone(field, context));
  if (method == "zone.find") {
    const ZoneEntry* entry = ctx_.find_zone(field, context);
    return entry ? entry_record(*entry) : Value{};
  }
  const bool wants_all = method == "zone.attributes";
  const Value key =
      params["ref"].is_null() ? params["handle"] : Value{config_.ref(params["ref"]).handle().id()};
  List found;
  for (const auto& [entry, attributes] : context.zone_attributes()) {
    if (wants_all) {
      found.push_back(Map{{"entry", entry_record(*entry)}, {"attributes", attributes}});
    } else if (entry->key && key == entry->key.id()) {
      found.push_back(entry_record(*entry));
    }
  }
  return found;
}

void HostedResource::hear(std::string_view method, const Value& params) {
  if (method == "log") return write_record(ctx_.log(), params, values());
  if (method == "emit") return ctx_.emit(to_text(params["event"]), values().read(params["payload"]));
  if (method == "detach") return detach(params["body"]);
  const std::int64_t hold = params["hold"].as_int();
  const std::lock_guard lock{mutex_};
  if (method == "hold.release") {
    if (const auto held = holds_.extract(hold)) held.mapped()();
  } else if (!holds_.contains(hold)) {
    holds_.emplace(hold, ctx_.acquire_hold());
  }
}

void HostedResource::detach(const Value& body) {
  try {
    run_inbound([connection = connection_, body] { connection->call("body.run", {{"body", body}}); });
  } catch (...) {
    connection_->release("body", body);
    throw;
  }
}

void HostedResource::run_inbound(std::function<void()> work) {
  const std::lock_guard lock{mutex_};
  if (is_closed_)
    throw Error{"ERR_EFFECT_SCOPE_CLOSED", fmt::format("{} has unwound", declaration_of(ctx_).describe())};
  ctx_.run_detached(std::move(work));
}

void HostedResource::release_holds() {
  const std::lock_guard lock{mutex_};
  for (const auto& [number, release] : std::exchange(holds_, {})) release();
}

}  // namespace ebb::kernel::hosts
