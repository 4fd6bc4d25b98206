// One resource of a running application: its controller, its effects, and the only way to call it.
//
// The Instance exists as soon as its scope does, so references to it can be taken at once. Its controller
// comes later, and is replaced if an init() fails. Once ready() is true, only the status changes.
//
// instance.cpp has its lifecycle, dispatch.cpp its calls, and instance_context.cpp what its controller sees.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "ebb/controller.hpp"
#include "io/sync.hpp"
#include "kernel/lineage.hpp"
#include "manifest/graph.hpp"

namespace ebb::kernel {

class Contract;
struct HandedKey;
class Kernel;
class KeyedController;
class LiveScope;

/// A deferral: the resource that was needed has not been initialised yet.
class Pending : public Error {
 public:
  explicit Pending(const Instance& awaited);
  const Instance& awaited() const { return *awaited_; }

 private:
  const Instance* awaited_;
};
bool is_deferral(const Error& error);

/// What a call may carry beside its inputs.
struct CallExtras {
  /// From a step: what goes beside its result.
  Map* fields = nullptr;
  /// From a trigger: see kernel/keyed.hpp.
  const HandedKey* key = nullptr;
};

class Instance final : public ResourceContext {
 public:
  Instance(const manifest::Resource& declaration, LiveScope& scope);
  static Instance& of(const Ref& ref) { return *ref.target_; }
  static Instance& of(ResourceContext& ctx) { return static_cast<Instance&>(ctx); }

  const manifest::Resource& declaration() const { return declaration_; }
  LiveScope& scope() const { return scope_; }
  Kernel& kernel() const { return kernel_; }
  const Lineage& lineage() const { return *lineage_; }
  /// `file:line:column: Kind 'name'`.
  std::string locate() const;
  /// Those of its template and its `base`.
  std::vector<LiveScope*> owned_scopes();

  // In an excerpt, a Casting may give it another part than Whole, before it is initialised.

  enum class Part : std::uint8_t {
    Whole,
    /// It has its config, and a controller that does nothing.
    Fields,
    /// Nothing is made of it.
    None,
    /// A running instance does its work.
    Borrowed
  };
  Part part() const { return part_; }
  void play(Part part) { part_ = part; }
  /// References lead to `running` from now on. If that is known by another name or kind, they lead here, and
  /// calls are handed on.
  void borrow(Instance& running);
  /// What references to it lead to.
  Instance& or_replacement() { return part_ == Part::Borrowed && !ready() ? *borrowed_ : *this; }
  /// The instance that does its work.
  Instance& worker() { return borrowed_ ? borrowed_->worker() : *this; }
  bool needs_initialising() const { return part_ == Part::Whole || part_ == Part::Fields; }

  // The lifecycle, which one fiber drives.

  /// One attempt: constructs the controller unless a deferral kept it, and runs its init(). On a failure it
  /// unwinds and throws; ERR_EFFECT_RECOVERY_FAILED means that it must not be tried again.
  void initialise();
  bool created() const { return controller_ != nullptr; }
  bool ready() const { return ready_.load(std::memory_order_acquire); }
  int teardown_priority() const { return controller_ ? controller_->teardown_priority() : 0; }
  Refusals unwind(EffectScope::Frame frame);
  /// Unwinds every frame, then drains the detached work.
  Refusals close();
  /// Gives the detached work the grace period, and then cancels and abandons it.
  void drain();
  /// True if abandoned work, of its own or of a resource inside it, is still running. That work uses this
  /// instance and its controller, so neither may go yet.
  bool is_in_use() const { return detached_.count() > 0 || lingering_.count() > 0; }
  void wait_until_unused();
  /// Waits for its own detached work alone, even for what is abandoned.
  void wait_for_detached() { detached_.wait(); }
  /// Runs `wait`, which waits for abandoned work, in the background. The instance is in use until it returns.
  void linger(std::function<void()> wait);

  // Calls, from any thread. Each throws Pending unless the resource is ready.

  Value invoke(const Value& inputs, const CallExtras& extras = {});
  /// What invoke() would hand its controller, for a call that is stored to be made later. Throws
  /// ERR_INPUT_INVALID.
  Value inputs_for_controller(const Value& inputs) const;
  void run();
  /// run() without the gate and the events, for a call that has already passed them.
  void run_in_frame();
  Value provide();
  Controller& controller() const;
  Value snapshot() const;
  /// Throws ERR_OBSERVED_STATE_UNAVAILABLE if the kind declares a status and none has been reported.
  void require_status() const;
  /// `{kind, name, id}`, for events.
  Value identity() const;

  const std::string& name() const override { return name_; }
  const ResourceHandle& self() const override;
  const Config& config() const override;
  const Logger& log() const override { return log_; }
  std::string resolve_path(std::string_view path) const override;
  Ref module_resource(std::string_view name) const override;
  Inverse acquire_hold() override;
  Inverse spawn(std::function<void()> work) override;
  void run_detached(std::function<void()> work) override;
  std::chrono::milliseconds grace() const override;
  Value with_zone(std::string_view slot,
                  const std::function<Value(const InvokeContext&, const ZoneEntry&)>& body) override;
  const ZoneEntry& require_zone(std::string_view field, const InvokeContext& context) override;
  const ZoneEntry* find_zone(std::string_view field, const InvokeContext& context) override;
  Value with_scope(const std::function<Value(const Config&)>& body) override;
  void set_status(Value status) override;
  Value check_output(Value output) const override;
  void emit(const std::string& event, const Value& payload) override;
  Inverse subscribe(EventListener listener) override;
  void write_output(std::string_view text) override;
  void write_error(std::string_view text) override;

 private:
  enum class Progress : std::uint8_t { Idle, Started, Finished };

  EffectScope& effects() override { return *effects_; }
  void construct();
  void run_init();
  void discard();
  void require_ready() const;
  void spawn_counted(io::WaitGroup& count, std::function<void()> work);
  void run_logged(const std::function<void()>& work, const CancellationToken& cancellation);

  void admit() const;
  Value call(const Value& inputs, const CallExtras& extras);
  Value call_controller(const Value& inputs, const CallExtras& extras);
  KeyedController& keyed_controller() const;
  Value observe(std::string_view verb, const Value& inputs, const std::function<Value()>& dispatch);

  const manifest::Resource& declaration_;
  LiveScope& scope_;
  Kernel& kernel_;
  std::string name_;
  Logger log_;
  const Contract* input_contract_;
  const Contract* output_contract_;
  Part part_ = Part::Whole;
  Instance* borrowed_ = nullptr;

  // Made anew with each controller.
  ResourceHandle handle_;
  std::unique_ptr<Lineage> lineage_;
  std::unique_ptr<EffectScope> effects_;
  std::unique_ptr<Controller> controller_;
  bool is_users_controller_ = false;

  std::atomic<bool> ready_ = false;
  std::atomic<Progress> progress_ = Progress::Idle;
  mutable std::mutex status_mutex_;
  std::optional<Value> status_;

  io::WaitGroup detached_;
  io::WaitGroup lingering_;
  CancellationSource abandon_detached_;
};

}  // namespace ebb::kernel
