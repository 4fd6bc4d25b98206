// How a kind of resource behaves. Ebb's simple modules (timer, stream, cache, fs and others) are written on
// include/ebb alone, as yours are. Those that reach into the ledger, the step engine, the checker or a driver
// are privileged: each says why in its CMakeLists.txt, and docs/architecture.md lists them.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/chain.hpp"
#include "ebb/config.hpp"
#include "ebb/context.hpp"
#include "ebb/log.hpp"

namespace ebb {

/// What the kernel does for one resource. It outlives the controller, and any thread may call it.
class ResourceContext {
 public:
  using EventListener = std::function<void(const std::string& name, const Value& payload)>;

  virtual const std::string& name() const = 0;
  virtual const ResourceHandle& self() const = 0;
  virtual const Config& config() const = 0;
  virtual const Logger& log() const = 0;
  /// `path` made absolute, against the folder of the manifest that declares this resource.
  virtual std::string resolve_path(std::string_view path) const = 0;
  /// A resource of the module that defines this resource's kind.
  virtual Ref module_resource(std::string_view name) const = 0;

  /// Starts a chain, to return from init() or run(), or to perform().
  template <class Body>
  auto effect(std::string reason, Body body) {
    return effects().effect(std::move(reason), std::move(body));
  }
  /// Keeps the application running until the inverse is called. Place it in a chain.
  [[nodiscard]] virtual Inverse acquire_hold() = 0;
  /// Starts `work` on the root context. The inverse cancels that context and waits for it to return.
  /// A failure is logged.
  [[nodiscard]] virtual Inverse spawn(std::function<void()> work) = 0;
  /// Starts `work` on the root context and does not wait. A failure is logged. After this resource has
  /// unwound, such work is given the grace period, and then cancelled.
  virtual void run_detached(std::function<void()> work) = 0;
  /// How long an inverse may still let work in hand go on, before it cancels it.
  virtual std::chrono::milliseconds grace() const = 0;

  /// Opens the zone that this kind's field `slot` provides around `body`, and makes it current there.
  virtual Value with_zone(std::string_view slot,
                          const std::function<Value(const InvokeContext&, const ZoneEntry&)>& body) = 0;
  /// The open zone that this kind's `field` requires; an empty `field` stands for the schema's root.
  /// Throws ERR_ZONE_REQUIRED where find_zone() gives null.
  virtual const ZoneEntry& require_zone(std::string_view field,
                                        const InvokeContext& context = InvokeContext::current()) = 0;
  virtual const ZoneEntry* find_zone(std::string_view field,
                                     const InvokeContext& context = InvokeContext::current()) = 0;
  /// The open zones correlated on `resource`, innermost first.
  static std::vector<const ZoneEntry*> zones_for(const Ref& resource,
                                                 const InvokeContext& context = InvokeContext::current()) {
    return context.zones_for(resource.handle());
  }
  static std::vector<ZoneAttributes> zone_attributes(
      const InvokeContext& context = InvokeContext::current()) {
    return context.zone_attributes();
  }
  /// Inherits nothing. A route, timer or other inbound trigger must call its handler on one.
  static InvokeContext root_context(CancellationToken cancellation = {}) {
    return InvokeContext::root().with_cancellation(std::move(cancellation));
  }

  /// Creates the resources of this one's `x-telo-scope` field, calls `body` with a config in which
  /// references reach them, and unwinds them. Nothing made from that config may outlive `body`.
  virtual Value with_scope(const std::function<Value(const Config&)>& body) = 0;

  /// Reports what CEL sees as `resources.NAME.status`. The kind's `status` schema must accept it.
  virtual void set_status(Value status) = 0;
  /// Applies `outputType` now, as the kernel will to what invoke() returns. Throws ERR_OUTPUT_INVALID.
  virtual Value check_output(Value output) const = 0;

  virtual void emit(const std::string& event, const Value& payload) = 0;
  /// `listener` gets every event of the application, from any thread, until the inverse is called.
  [[nodiscard]] virtual Inverse subscribe(EventListener listener) = 0;

  /// The application's standard output and error. Secrets are censored in neither. Output may wait.
  virtual void write_output(std::string_view text) = 0;
  virtual void write_error(std::string_view text) = 0;

 protected:
  ~ResourceContext() = default;
  virtual EffectScope& effects() = 0;
};

/// One live resource. Its constructor takes a `ResourceContext&` and reads the config. There is no
/// teardown: what init() and run() return undoes them.
///
/// Methods may block. invoke(), provide() and snapshot() are called from many threads at once, with the
/// call's InvokeContext current.
class Controller {
 public:
  virtual ~Controller() = default;

  /// If it fails, the effects unwind and a retry gets a new controller.
  virtual Chain init(ResourceContext&) { return {}; }
  /// A Runnable does its work. A Service starts its own and returns, with a hold in its chain.
  virtual Chain run(ResourceContext&) { return {}; }
  /// `inputs` has passed `inputType`. By default a Runnable runs, and anything else refuses.
  virtual Value invoke(ResourceContext& ctx, const Value& inputs);
  /// The same when a step calls. What it adds to `fields` stands beside `steps.NAME.result`.
  virtual Value invoke_from_step(ResourceContext& ctx, const Value& inputs, Map& /*fields*/) {
    return invoke(ctx, inputs);
  }
  virtual Value provide(ResourceContext& ctx);
  /// What CEL sees as `resources.NAME`.
  virtual Map snapshot() const { return {}; }
  /// Resources with a higher number unwind later.
  virtual int teardown_priority() const { return 0; }
};

/// The controllers and libraries that manifests can use.
class Registry {
 public:
  using Factory = std::function<std::unique_ptr<Controller>(ResourceContext&)>;

  /// For the kinds whose `controllers` list `pkg:generic/ebb/NAME`. The kind K of a library added as L
  /// needs no such list: its controller is "L/K". Throws ERR_DUPLICATE_CONTROLLER.
  void add_controller(std::string name, Factory factory);
  template <std::derived_from<Controller> T>
  void add_controller(std::string name) {
    add_controller(std::move(name), [](ResourceContext& ctx) -> std::unique_ptr<Controller> {
      if constexpr (std::is_constructible_v<T, ResourceContext&>) {
        return std::make_unique<T>(ctx);
      } else {
        return std::make_unique<T>();
      }
    });
  }

  /// Makes a Telo.Library importable as `ebb:NAME`. The text must outlive the registry.
  /// It has one instance in an application, and its Services start before the application's targets.
  void add_library(std::string name, std::string_view yaml);

 protected:
  std::map<std::string, Factory, std::less<>> controllers_;
  std::map<std::string, std::string_view, std::less<>> libraries_;
};

}  // namespace ebb
