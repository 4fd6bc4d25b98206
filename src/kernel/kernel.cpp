#include "kernel/kernel.hpp"

#include <map>

#include <fmt/core.h>

#include "context/log_config.hpp"
#include "context/outlets.hpp"
#include "context/telemetry.hpp"
#include "io/fiber.hpp"
#include "kernel/application.hpp"
#include "kernel/finally.hpp"
#include "kernel/instance.hpp"
#include "kernel/live_module.hpp"
#include "kernel/steps.hpp"

namespace ebb::kernel {
namespace {

bool is_builtin_service(const Instance& instance) {
  const manifest::Resource& declared = instance.declaration();
  return declared.module->is_builtin() && declared.kind->capability == manifest::Capability::Service;
}

void send_lifecycle_event(const Instance& instance, std::string_view stage,
                          const ResourceContext::EventListener& to) {
  const Value identity = instance.identity();
  to(fmt::format("{}.{}", identity["id"].as_string(), stage), Map{{"resource", identity}});
}

Inverse only_once(Inverse inverse) {
  return [inverse = std::move(inverse), is_due = std::make_shared<std::atomic<bool>>(true)] {
    if (is_due->exchange(false)) inverse();
  };
}

}  // namespace

manifest::Environment environment_for(const manifest::Module& application, const RunOptions& options) {
  manifest::Environment host = manifest::process_environment();
  for (const auto& [name, value] : options.environment) host[name] = value;
  return manifest::with_env_files(std::move(host), application.directory);
}

Kernel::Kernel(const Modules& modules, const manifest::Graph& graph, const RunOptions& options)
    : modules_{modules},
      graph_{graph},
      options_{options},
      environment_{environment_for(*graph.root, options)},
      standard_output_{logging::standard_output()} {}

// Work that was abandoned may call into any module, so none goes before all of it has ended.
Kernel::~Kernel() {
  detached_.wait();
  live_graph_.clear();
}

void Kernel::run() {
  std::exception_ptr failure;
  try {
    run_and_unwind();
  } catch (...) {
    failure = std::current_exception();
  }
  hosts_.stop();
  if (options_.on_abandoned && !detached_.wait_until(io::after(kLongestCancelledFinally))) {
    options_.on_abandoned(failure);
  }
  if (failure) std::rethrow_exception(failure);
}

void Kernel::run_and_unwind() {
  const CancellationCallback on_stop{options_.stop, [this] { grace_ends_ = io::after(options_.grace); }};
  roster_.run_then_unwind(graph_.root->name, [&] {
    try {
      initialise();
      serve();
    } catch (const Error& error) {
      if (error.code() != kCancelledCode || !options_.stop.is_cancelled()) throw;
    }
    events_.emit("Kernel.Stopping", Map{});
  });
}

void Kernel::initialise() {
  const ContextScope scope{ResourceContext::root_context(options_.stop)};
  root_ = &live_graph_.add_module(*graph_.root, manifest::bind_environment(*graph_.root, environment_), {});
  root_->initialise();
  initialised_ = true;
  events_.emit("Kernel.Initialized", Map{});
}

// The targets have a fiber of their own, so that a shutdown can stop the Services while one is still at work.
void Kernel::serve() {
  const CancellationSource out_of_grace;
  io::Task boot = io::spawn([&] {
    const ContextScope scope{ResourceContext::root_context(out_of_grace.token())};
    if (options_.start) run_targets();
    if (options_.on_ready) options_.on_ready(*this);
    holds_.wait(options_.stop);
  });
  Refusals refusals;
  try {
    boot.wait_until(io::kNoDeadline, options_.stop);
  } catch (const Error&) {
    out_of_grace.cancel_after(remaining_grace(), "The grace period is over");
    refusals = roster_.stop_services([](const Instance& service) { return !is_builtin_service(service); });
  }
  try {
    boot.join();
  } catch (...) {
    throw_if_refused(graph_.root->name, refusals, std::current_exception());
    throw;
  }
  throw_if_refused(graph_.root->name, refusals);
}

void Kernel::run_targets() {
  events_.emit("Kernel.Starting", Map{});
  // By teardown priority, so that one which outlasts the others finds them all started.
  std::multimap<int, Instance*> services;
  for (Instance* instance : roster_.members()) {
    if (is_builtin_service(*instance)) services.emplace(instance->teardown_priority(), instance);
  }
  for (const auto& [priority, service] : services) service->run();
  compile_steps(root_->config_of(graph_.root->targets), {})->run({}, &options_.stop);
  events_.emit("Kernel.Started", Map{});
}

Ref Kernel::resource(std::string_view name) { return root_->resource(name); }

std::optional<std::string> Kernel::environment(std::string_view name) const {
  const auto found = environment_.find(name);
  return found == environment_.end() ? std::nullopt : std::optional{found->second};
}

Ref Kernel::builtin_resource(std::string_view module, std::string_view name) {
  const LiveModule* live = live_graph_.find_builtin(module);
  return live ? live->resource(name) : Ref{};
}

Logger Kernel::configure_log(const Value& logging) {
  // An operator reads the terminal, and may have neither the application's folder nor its rights.
  Value wanted = logging;
  if (options_.as_operator && logging.is_map()) {
    Map without_sinks = logging.as_map();
    without_sinks.set("sinks", nullptr);
    wanted = without_sinks;
  }
  Logger log = Logger::from_config(wanted);
  if (!logging["redact"].is_null()) telemetry::redact_spans(logging::read_redaction(logging["redact"]));
  if (options_.errors) return log.with_sink([this](std::string_view line) { write_error(line); });
  Logger::set_global(log);
  return log;
}

Inverse Kernel::hold_for_work() {
  holds_.add();
  return only_once([this] { holds_.done(); });
}

Inverse Kernel::acquire_hold() {
  ++services_;
  holds_.add();
  return only_once([this] {
    --services_;
    holds_.done();
  });
}

std::chrono::milliseconds Kernel::remaining_grace() const {
  const auto left =
      std::chrono::duration_cast<std::chrono::milliseconds>(grace_ends_.load() - io::Clock::now());
  return std::clamp(left, std::chrono::milliseconds::zero(), options_.grace);
}

// An application that a resource holds up is a service, whose work must go on if nobody reads. Any other is a
// script, whose output is its result.
void Kernel::write_output(std::string_view text) {
  if (options_.output) {
    const std::lock_guard lock{writers_mutex_};
    options_.output(text);
  } else if (services_ > 0 || options_.stop.is_cancelled()) {
    standard_output_->print(std::string{text}, InvokeContext::current().cancellation());
  } else {
    standard_output_->wait_for_room(options_.stop);
    standard_output_->owe(std::string{text});
  }
}

void Kernel::write_error(std::string_view text) {
  if (!options_.errors) return logging::standard_error()->offer(std::string{text});
  const std::lock_guard lock{writers_mutex_};
  options_.errors(text);
}

void Kernel::announce(const Instance& instance, std::string_view stage) {
  if (events_.has_listeners())
    send_lifecycle_event(instance, stage, std::bind_front(&EventBus::emit, &events_));
}

Inverse Kernel::subscribe(ResourceContext::EventListener listener) {
  if (!initialised_) {
    for (const Instance* earlier : roster_.members()) {
      send_lifecycle_event(*earlier, "Created", listener);
      send_lifecycle_event(*earlier, "Initialized", listener);
    }
  }
  return events_.subscribe(std::move(listener));
}

}  // namespace ebb::kernel
