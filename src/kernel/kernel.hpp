// One run of an application, from its first resource to its last inverse.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "context/outlet.hpp"
#include "io/sync.hpp"
#include "kernel/events.hpp"
#include "kernel/host.hpp"
#include "kernel/hosts/pool.hpp"
#include "kernel/live_graph.hpp"
#include "kernel/roster.hpp"
#include "manifest/environment.hpp"

namespace ebb::kernel {

class LiveModule;

/// What detached work gets to end in, once it is cancelled.
inline constexpr std::chrono::seconds kTimeToNoticeCancellation{1};

class Kernel final : public Host {
 public:
  /// The graph has no errors, and its root is an application.
  Kernel(const Modules& modules, const manifest::Graph& graph, const RunOptions& options);
  ~Kernel();

  /// Initialises, runs the targets, waits for the last hold or for `options.stop`, and unwinds.
  void run();

  Ref resource(std::string_view name) override;
  const Modules& modules() const override { return modules_; }
  const manifest::Graph& graph() const override { return graph_; }
  const RunOptions& options() const override { return options_; }
  const manifest::Environment& environment() const override { return environment_; }
  std::optional<std::string> environment(std::string_view name) const override;
  Ref builtin_resource(std::string_view module, std::string_view name) override;
  Inverse hold_for_work() override;
  bool let_abandoned_work_end() override {
    return detached_.wait_until(io::after(kTimeToNoticeCancellation));
  }

  Roster& roster() { return roster_; }
  hosts::Pool& hosts() { return hosts_; }
  LiveGraph& live_graph() { return live_graph_; }
  Logger configure_log(const Value& logging);

  /// Counts the detached work of all resources.
  io::WaitGroup& detached() { return detached_; }
  Inverse acquire_hold();
  /// All of the grace period, until a shutdown begins to use it up.
  std::chrono::milliseconds remaining_grace() const;
  /// May wait for the reader of standard output.
  void write_output(std::string_view text);
  void write_error(std::string_view text);

  EventBus& events() { return events_; }
  bool is_observed() const { return options_.trace || events_.has_listeners(); }
  /// Emits `Kind.name.stage`.
  void announce(const Instance& instance, std::string_view stage);
  /// One who subscribes during start-up is first told of the resources that came before.
  Inverse subscribe(ResourceContext::EventListener listener);

 private:
  void run_and_unwind();
  void initialise();
  void serve();
  void run_targets();

  const Modules& modules_;
  const manifest::Graph& graph_;
  const RunOptions& options_;
  manifest::Environment environment_;

  EventBus events_;
  io::WaitGroup holds_;
  /// Those of the holds that resources have acquired.
  std::atomic<int> services_ = 0;
  io::WaitGroup detached_;
  std::atomic<bool> initialised_ = false;
  std::atomic<io::Deadline> grace_ends_ = io::kNoDeadline;
  std::mutex writers_mutex_;
  std::shared_ptr<logging::Outlet> standard_output_;

  hosts::Pool hosts_{{environment_, std::bind_front(&Kernel::write_output, this),
                      std::bind_front(&Kernel::write_error, this)}};
  Roster roster_;
  LiveGraph live_graph_{*this, roster_};
  LiveModule* root_ = nullptr;
};

}  // namespace ebb::kernel
