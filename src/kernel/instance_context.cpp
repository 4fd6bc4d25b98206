#include <fmt/core.h>

#include "io/fiber.hpp"
#include "kernel/failure.hpp"
#include "kernel/instance.hpp"
#include "kernel/kernel.hpp"
#include "kernel/live_module.hpp"
#include "kernel/live_scope.hpp"
#include "schema/schema.hpp"

namespace ebb::kernel {
namespace {

/// One run of a `with:`.
struct ScopeRun {
  ScopeRun(const manifest::Scope& declared, LiveScope& parent)
      : scope{declared, parent, roster, parent.self()} {}

  Roster roster;
  LiveScope scope;
};

}  // namespace

const ResourceHandle& Instance::self() const {
  if (!handle_) throw Pending{*this};
  return handle_;
}

const Config& Instance::config() const {
  if (!lineage_) throw Pending{*this};
  return lineage_->config();
}

std::string Instance::resolve_path(std::string_view path) const {
  return (declaration_.module->directory / path).lexically_normal();
}

Ref Instance::module_resource(std::string_view name) const { return lineage_->definer().resource(name); }

Inverse Instance::acquire_hold() { return kernel_.acquire_hold(); }

std::chrono::milliseconds Instance::grace() const { return kernel_.remaining_grace(); }

void Instance::run_logged(const std::function<void()>& work, const CancellationToken& cancellation) {
  try {
    const ContextScope scope{root_context(cancellation)};
    work();
  } catch (...) {
    const Error error = Error::from(std::current_exception());
    if (error.code() == kCancelledCode && cancellation.is_cancelled()) return;
    log_.error("background work failed", error);
    emit(name_ + ".DetachedFailed", describe_failure(error));
  }
}

Inverse Instance::spawn(std::function<void()> work) {
  const CancellationSource stop;
  auto task = std::make_shared<io::Task>(
      io::spawn([this, work = std::move(work), token = stop.token()] { run_logged(work, token); }));
  return [stop, task] {
    stop.cancel("The resource is stopping");
    task->join();
  };
}

void Instance::spawn_counted(io::WaitGroup& count, std::function<void()> work) {
  count.add();
  kernel_.detached().add();
  // Counted out only once `work` is destroyed, as its captures may lead into the controller.
  struct Counted {
    std::shared_ptr<void> counted;
    std::function<void()> work;
  };
  const auto count_out = [this, &count](void*) {
    kernel_.detached().done();
    count.done();  // last, as it lets this instance and the kernel go
  };
  io::spawn([task = Counted{{nullptr, count_out}, std::move(work)}] { task.work(); }).detach();
}

void Instance::run_detached(std::function<void()> work) {
  spawn_counted(detached_, [this, work = std::move(work), token = abandon_detached_.token()] {
    run_logged(work, token);
  });
}

void Instance::linger(std::function<void()> wait) { spawn_counted(lingering_, std::move(wait)); }

Value Instance::with_zone(std::string_view slot,
                          const std::function<Value(const InvokeContext&, const ZoneEntry&)>& body) {
  const InvokeContext inside = lineage_->zones().provision(slot).open_in(InvokeContext::current());
  const ContextScope scope{inside};
  return body(inside, *inside.innermost_zone());
}

const ZoneEntry& Instance::require_zone(std::string_view field, const InvokeContext& context) {
  return lineage_->zones().requirement(field).require_in(context);
}

const ZoneEntry* Instance::find_zone(std::string_view field, const InvokeContext& context) {
  return lineage_->zones().requirement(field).find_in(context);
}

Value Instance::with_scope(const std::function<Value(const Config&)>& body) {
  if (!declaration_.inner_scope) return body(config());
  auto run = std::make_shared<ScopeRun>(*declaration_.inner_scope, scope_);
  const auto let_go = [&] {
    if (run->scope.is_in_use()) linger([run = std::move(run)] { run->scope.wait_until_unused(); });
  };
  Value result;
  try {
    run->roster.run_then_unwind(declaration_.describe(), [&] {
      run->scope.initialise();
      result = body(lineage_->zones().with_slots(Config{*declaration_.config, run->scope.lexical()}, 0));
    });
  } catch (...) {
    let_go();
    throw;
  }
  let_go();
  return result;
}

void Instance::set_status(Value status) {
  const Value declared = declaration_.kind->status_schema();
  if (declared.is_null()) {
    throw Error{"ERR_OBSERVED_STATE_UNDECLARED",
                fmt::format("{} reports a status, but its kind declares none", locate())};
  }
  if (progress_ == Progress::Idle && declaration_.kind->capability != manifest::Capability::Provider) {
    throw Error{"ERR_OBSERVED_STATE_BEFORE_START",
                fmt::format("{} reports a status before it has started; report it from run()", locate())};
  }
  if (const auto issues = schema::Schema::compile(declared).validate(status); !issues.empty()) {
    throw Error{"ERR_OBSERVED_STATE_INVALID",
                fmt::format("{} reports a status that its kind does not allow: {}", locate(),
                            schema::describe(issues))};
  }
  const std::lock_guard lock{status_mutex_};
  status_ = std::move(status);
}

Value Instance::snapshot() const {
  require_ready();
  Map published = controller_->snapshot();
  if (published.contains("status") && declaration_.kind->inherited("status")) {
    throw Error{"ERR_OBSERVED_STATE_KEY_COLLISION",
                fmt::format("{} has a field named `status` in its snapshot, but its kind declares a status",
                            locate())};
  }
  const std::lock_guard lock{status_mutex_};
  if (status_) published.set("status", *status_);
  return published;
}

void Instance::require_status() const {
  const std::lock_guard lock{status_mutex_};
  if (status_ || !declaration_.kind->inherited("status")) return;
  constexpr std::array kCauses{"it has not started: list it in the `targets` that run before this is read",
                               "it is still running and has not reported one yet: read it later",
                               "it finished without reporting one, which is a fault of its module"};
  throw Error{"ERR_OBSERVED_STATE_UNAVAILABLE",
              fmt::format("{} has no status, because {}", locate(),
                          kCauses[static_cast<std::size_t>(progress_.load())])};
}

void Instance::emit(const std::string& event, const Value& payload) { kernel_.events().emit(event, payload); }

Inverse Instance::subscribe(EventListener listener) { return kernel_.subscribe(std::move(listener)); }

void Instance::write_output(std::string_view text) { kernel_.write_output(text); }

void Instance::write_error(std::string_view text) { kernel_.write_error(text); }

Host& Host::of(ResourceContext& ctx) { return Instance::of(ctx).kernel(); }

const manifest::Resource& declaration_of(const ResourceContext& ctx) {
  return static_cast<const Instance&>(ctx).declaration();
}

const manifest::Resource& declaration_of(const Ref& ref) { return Instance::of(ref).declaration(); }

std::string path_of(const ResourceContext& ctx) {
  const LiveScope& scope = static_cast<const Instance&>(ctx).scope();
  return scope.module().prefix() + (scope.self() ? scope.self()->name + "." : "") + ctx.name();
}

bool lasts_one_run(const ResourceContext& ctx) {
  return static_cast<const Instance&>(ctx).scope().lasts_one_run();
}

bool is_from_excerpt(const ResourceContext& ctx) {
  return static_cast<const Instance&>(ctx).scope().casting() != nullptr;
}

Value globals_of(const ResourceContext& ctx) {
  const LiveScope& scope = static_cast<const Instance&>(ctx).scope();
  Map globals = scope.module().globals();
  globals.set("resources", scope.published());
  return globals;
}

}  // namespace ebb::kernel
