#include "kernel/instance.hpp"

#include <fmt/core.h>

#include "kernel/kernel.hpp"
#include "kernel/live_module.hpp"
#include "kernel/live_scope.hpp"
#include "kernel/place.hpp"
#include "kernel/template.hpp"

namespace ebb::kernel {
namespace {

std::string instance_name(const manifest::Resource& declaration, const LiveScope& scope) {
  constexpr std::string_view kOwner = "{self}";
  std::string name = declaration.name;
  if (const std::size_t at = name.find(kOwner); at != std::string::npos && scope.self()) {
    name.replace(at, kOwner.size(), scope.self()->name);
  }
  return name;
}

class BorrowedController final : public Controller {
 public:
  explicit BorrowedController(Instance& running) : running_{running} {}
  Value invoke(ResourceContext&, const Value& inputs) override { return running_.invoke(inputs); }
  Value invoke_from_step(ResourceContext&, const Value& inputs, Map& fields) override {
    return running_.invoke(inputs, {.fields = &fields});
  }
  Map snapshot() const override { return running_.snapshot().into_map(); }

 private:
  Instance& running_;
};

/// Throws `failure` again, marked so that start-up makes no other attempt.
[[noreturn]] void throw_final(const std::exception_ptr& failure) {
  const Error error = Error::from(failure);
  throw Error{error.code(), error.message(), {.data = Map{{"final", true}}, .cause = failure}};
}

}  // namespace

Pending::Pending(const Instance& awaited)
    : Error{"ERR_LOCAL_REF_PENDING",
            fmt::format("{} is not initialised yet", awaited.declaration().describe())},
      awaited_{&awaited} {}

bool is_deferral(const Error& error) {
  return error.code() == "ERR_LOCAL_REF_PENDING" || error.code() == "ERR_CROSS_MODULE_REF_PENDING";
}

Instance::Instance(const manifest::Resource& declaration, LiveScope& scope)
    : declaration_{declaration},
      scope_{scope},
      kernel_{scope.module().kernel()},
      name_{instance_name(declaration, scope)},
      log_{scope.module().log().for_resource(declaration.kind_node->text(), name_, declaration.module->name)},
      input_contract_{scope.graph().contract(declaration.input_type)},
      output_contract_{scope.graph().contract(declaration.output_type)} {}

std::string Instance::locate() const {
  return fmt::format("{}: {}", place_of(declaration_.position), declaration_.describe());
}

std::vector<LiveScope*> Instance::owned_scopes() {
  if (!ready()) return {};
  std::vector<LiveScope*> scopes = lineage_->base_scopes();
  if (auto* composed = dynamic_cast<TemplateController*>(controller_.get()))
    scopes.push_back(&composed->scope());
  return scopes;
}

void Instance::borrow(Instance& running) {
  part_ = Part::Borrowed;
  borrowed_ = &running;
  const manifest::Resource& other = running.declaration();
  if (running.name_ == name_ && other.kind->canonical_name == declaration_.kind->canonical_name &&
      !other.origin == !declaration_.origin) {
    return;
  }
  input_contract_ = output_contract_ = nullptr;
  handle_ = running.self();
  lineage_ = std::make_unique<Lineage>(running);
  controller_ = std::make_unique<BorrowedController>(running);
  ready_.store(true, std::memory_order_release);
}

void Instance::initialise() {
  std::optional<EffectScope::Frame> init_frame;
  try {
    if (!controller_) construct();
    init_frame = effects_->open_frame();
    run_init();
  } catch (...) {
    const bool keep = init_frame && is_deferral(Error::from(std::current_exception()));
    const Refusals refusals = keep ? effects_->unwind(*init_frame) : close();
    // Abandoned work still uses what this attempt made, so no other attempt can replace that.
    const bool is_last_attempt = !keep && is_in_use();
    if (!keep && !is_last_attempt) discard();
    status_.reset();
    if (!refusals.empty()) throw recovery_error(declaration_.describe(), refusals, std::current_exception());
    if (is_last_attempt) throw_final(std::current_exception());
    throw;
  }
  ready_.store(true, std::memory_order_release);
  kernel_.announce(*this, "Initialized");
}

void Instance::construct() {
  effects_ = std::make_unique<EffectScope>(declaration_.describe());
  handle_ = ResourceHandle::mint(declaration_.kind->canonical_name, name_);
  lineage_ = std::make_unique<Lineage>(*this);
  lineage_->resolve(*this);
  controller_ = part_ == Part::Fields ? std::make_unique<Controller>() : lineage_->make_controller(*this);
  is_users_controller_ = kernel_.modules().has_users_controller(lineage_->kind());
  kernel_.announce(*this, "Created");
}

void Instance::run_init() {
  const CancellationCallback on_shutdown{InvokeContext::current().cancellation(),
                                         [this] { effects_->interrupt(); }};
  effects_->run(controller_->init(*this));
}

void Instance::discard() {
  controller_.reset();
  handle_ = {};
  abandon_detached_ = {};
}

Refusals Instance::unwind(EffectScope::Frame frame) { return effects_->unwind(frame); }

Refusals Instance::close() {
  if (!effects_) return {};
  Refusals refusals = effects_->close();
  drain();
  if (ready()) kernel_.announce(*this, "Teardown");
  return refusals;
}

void Instance::drain() {
  if (abandon_detached_.token().is_cancelled() || detached_.wait_until(io::after(grace()))) return;
  log_.warn("detached work outlasted the grace period, and is abandoned", {{"tasks", detached_.count()}});
  abandon_detached_.cancel("The resource that started this work has gone");
  detached_.wait_until(io::after(kTimeToNoticeCancellation));
}

void Instance::wait_until_unused() {
  detached_.wait();
  lingering_.wait();
}

void Instance::run_in_frame() {
  const EffectScope::Frame frame = effects_->open_frame();
  const bool is_service = declaration_.kind->capability == manifest::Capability::Service;
  progress_ = Progress::Started;
  try {
    // What a Service starts outlives the call that started it, and must inherit nothing from that.
    const ContextScope scope{is_service ? InvokeContext::root() : InvokeContext::current()};
    effects_->run(controller_->run(*this));
  } catch (...) {
    for (const auto& [reason, error] : effects_->unwind(frame)) {
      log_.error("an inverse refused after a failed run", Error::from(error), {{"effect", reason}});
    }
    throw;
  }
  if (is_service) return scope_.roster().add_service(*this, frame);
  progress_ = Progress::Finished;
  effects_->drop_if_empty(frame);
}

void Instance::require_ready() const {
  if (!ready()) throw Pending{*this};
}

}  // namespace ebb::kernel
