// Every call of a resource passes through here: the cancellation gate, zones, the contract, evidence,
// events and spans.
#include <fmt/core.h>

#include "context/reporting.hpp"
#include "context/span.hpp"
#include "io/fiber.hpp"
#include "kernel/contract.hpp"
#include "kernel/failure.hpp"
#include "kernel/instance.hpp"
#include "kernel/kernel.hpp"
#include "kernel/keyed.hpp"
#include "kernel/passage.hpp"
#include "kernel/template.hpp"

namespace ebb::kernel {
namespace {

struct EventNames {
  std::string_view outcome;
  std::string_view invoke_event;
  std::string_view run_event;
};

EventNames event_names_for(const Error* error) {
  if (!error) return {"ok", "Invoked", "Run"};
  if (error->code() == kCancelledCode) return {"cancelled", "InvokeCancelled", "RunCancelled"};
  if (is_suspension(*error)) return {"parked", "InvokeParked", "RunFailed"};
  if (visible_code(*error) == "INTERNAL_ERROR") return {"failed", "InvokeFailed", "RunFailed"};
  return {"rejected", "InvokeRejected", "RunFailed"};
}

bool is_undeclared(const manifest::Kind& kind, const Error& error) {
  const manifest::Node* throws = kind.inherited("throws");
  const manifest::Node* codes = throws ? throws->find("codes") : nullptr;
  return codes && !throws->find("inherit") && !throws->find("passthrough") && !codes->find(error.code());
}

}  // namespace

void Instance::admit() const {
  const InvokeContext& context = InvokeContext::current();
  const CancellationToken& cancellation = context.cancellation();
  if (cancellation.can_be_cancelled() && cancellation.is_cancelled()) {
    throw_unsent({std::string{kCancelledCode}, fmt::format("the call of {} was cancelled: {}",
                                                           declaration_.describe(), cancellation.reason())});
  }
  // A user's controller need not say when it sends.
  is_users_controller_ ? require_right_to_send(context) : require_scope(context);
  if (io::stack_nearly_exhausted()) {
    throw Error{"ERR_DISPATCH_TOO_DEEP",
                fmt::format("calls are nested too deeply at {}: does it call itself without end?", locate())};
  }
  lineage_->admit(context);
}

Value Instance::invoke(const Value& inputs, const CallExtras& extras) {
  require_ready();
  if (inputs.is_null()) return invoke(Map{}, extras);
  if (kernel_.is_observed()) return observe("invoke", inputs, [&] { return call(inputs, extras); });
  return call(inputs, extras);
}

Value Instance::call(const Value& inputs, const CallExtras& extras) {
  admit();
  Evidence* evidence = evidence_of(InvokeContext::current());
  if (!evidence) return call_controller(inputs, extras);
  if (is_users_controller_) evidence->add_unreported_work();
  try {
    return call_controller(inputs, extras);
  } catch (...) {
    // Here, because whoever called may swallow the error.
    const std::exception_ptr error = std::current_exception();
    evidence->add_error(error);
    if (Error::from(error).code() == "ERR_OUTPUT_INVALID") evidence->doubt_unreported_work(error);
    throw;
  }
}

Value Instance::call_controller(const Value& inputs, const CallExtras& extras) {
  const auto reach_controller = [&](const Value& checked) {
    if (extras.key) return keyed_controller().invoke_with_key(*this, *extras.key, checked);
    return extras.fields ? controller_->invoke_from_step(*this, checked, *extras.fields)
                         : controller_->invoke(*this, checked);
  };
  const auto dispatch = [&](const Value& checked) {
    return lineage_->has_mappings() ? lineage_->map_call(checked, reach_controller)
                                    : reach_controller(checked);
  };
  return check_output(input_contract_
                          ? dispatch(input_contract_->apply(inputs, Contract::Side::Input, declaration_))
                          : dispatch(inputs));
}

KeyedController& Instance::keyed_controller() const {
  if (auto* keyed = dynamic_cast<KeyedController*>(controller_.get())) return *keyed;
  throw Error{"ERR_RESOURCE_KIND_MISMATCH", fmt::format("the controller of {} cannot take a key", locate())};
}

Value Instance::inputs_for_controller(const Value& inputs) const {
  require_ready();
  return lineage_->map_inputs(
      input_contract_ ? input_contract_->apply(inputs, Contract::Side::Input, declaration_) : inputs);
}

void Instance::run() {
  require_ready();
  const auto start = [&] {
    admit();
    if (declaration_.kind->capability == manifest::Capability::Invocable && !lineage_->kind().body) {
      throw Error{"ERR_RESOURCE_NOT_RUNNABLE",
                  fmt::format("{} can only be invoked: write `- invoke: !ref {}`", locate(), name_)};
    }
    Evidence* evidence = evidence_of(InvokeContext::current());
    if (evidence && is_users_controller_) evidence->add_unreported_work();
    run_in_frame();
    return Value{};
  };
  kernel_.is_observed() ? observe("run", {}, start) : start();
}

Value Instance::provide() {
  require_ready();
  admit();
  return check_output(controller_->provide(*this));
}

Value Instance::check_output(Value output) const {
  if (!output_contract_) return output;
  return output_contract_->apply(std::move(output), Contract::Side::Output, declaration_);
}

Value Instance::observe(std::string_view verb, const Value& inputs, const std::function<Value()>& dispatch) {
  const bool traced = kernel_.options().trace;
  const InvokeContext& caller = InvokeContext::current();
  // The spans under an exported one must find their parent at the collector.
  std::optional<telemetry::Span> exported;
  if (traced && telemetry::exports_spans()) exported.emplace(verb, name_);
  const ContextScope span{traced && !exported ? caller.with_trace(caller.trace().child())
                                              : InvokeContext::current()};
  const auto began = io::Clock::now();

  const auto report = [&](Map payload, const Error* error) {
    const EventNames names = event_names_for(error);
    if (exported && error && !is_suspension(*error)) exported->fail(error->code(), error->message());
    if (traced) {
      const Trace& trace = InvokeContext::current().trace();
      const std::chrono::duration<double, std::milli> took = io::Clock::now() - began;
      Map attributes{{"verb", verb}, {"outcome", names.outcome}, {"durationMs", took.count()}};
      if (trace.parent_span != 0) attributes.set("parentSpanId", fmt::format("{:016x}", trace.parent_span));
      log_.with_level(LogLevel::Info).log(LogLevel::Info, "span", attributes);
    }
    payload.set("capability", verb);
    payload.set("phase", "end");
    payload.set("outcome", names.outcome);
    payload.set("ref", identity());
    if (verb == "invoke") payload.set("inputs", inputs);
    const std::string event =
        fmt::format("{}.{}", name_, verb == "run" ? names.run_event : names.invoke_event);
    emit(event, payload);
    if (verb == "invoke" && names.outcome == "rejected" && is_undeclared(*declaration_.kind, *error)) {
      emit(event + ".Undeclared", payload);
    }
  };

  Value outputs;
  try {
    outputs = dispatch();
  } catch (...) {
    const Error error = Error::from(std::current_exception());
    report(describe_failure(error), &error);
    throw;
  }
  report({{"outputs", outputs}}, nullptr);
  return outputs;
}

Value Instance::identity() const {
  const std::string_view kind = declaration_.kind_node->text();
  return Map{{"kind", kind}, {"name", name_}, {"id", fmt::format("{}.{}", kind, name_)}};
}

Controller& Instance::controller() const {
  require_ready();
  const auto* composed = dynamic_cast<const TemplateController*>(controller_.get());
  return composed && composed->mounted() ? of(composed->mounted()).controller() : *controller_;
}

}  // namespace ebb::kernel

namespace ebb {

Value Controller::invoke(ResourceContext& ctx, const Value&) {
  kernel::Instance& instance = kernel::Instance::of(ctx);
  if (instance.declaration().kind->capability != manifest::Capability::Runnable) {
    throw Error{"ERR_RESOURCE_NOT_INVOKABLE", fmt::format("{} cannot be invoked", instance.locate())};
  }
  instance.run_in_frame();
  return {};
}

Value Controller::provide(ResourceContext& ctx) {
  throw Error{"ERR_RESOURCE_NOT_INVOKABLE",
              fmt::format("{} provides no value", kernel::Instance::of(ctx).locate())};
}

Value Ref::invoke(const Value& inputs) const {
  return kernel::Passage::through(passage_, [&] { return target_->invoke(inputs); });
}

Value Ref::invoke(const Value& inputs, const InvokeContext& context) const {
  const ContextScope scope{context};
  return invoke(inputs);
}

void Ref::run() const {
  kernel::Passage::through(passage_, [&] { target_->run(); });
}

Value Ref::provide() const {
  return kernel::Passage::through(passage_, [&] { return target_->provide(); });
}

const std::string& Ref::name() const { return target_->name(); }
const ResourceHandle& Ref::handle() const { return target_->self(); }
Value Ref::snapshot() const { return target_->snapshot(); }

Controller& Ref::controller() const {
  if (!target_) throw Error{"ERR_RESOURCE_NOT_FOUND", "a reference that is needed here was left out"};
  return target_->controller();
}

void Ref::throw_mismatch() const {
  throw Error{
      "ERR_RESOURCE_KIND_MISMATCH",
      fmt::format("{} is not implemented by the kind of controller that is needed here", target_->locate())};
}

}  // namespace ebb
