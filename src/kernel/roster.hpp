// Resources that end together, and the order in which they do.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "ebb/chain.hpp"

namespace ebb::kernel {

class Instance;

class Roster {
 public:
  /// Orders the starts of Services, across all rosters.
  enum class Moment : std::uint64_t {};
  static Moment now();

  /// In the order of initialisation.
  void add(Instance& instance) { members_.push_back(&instance); }
  const std::vector<Instance*>& members() const { return members_; }
  /// A Service that has started, with the frame of its run().
  void add_service(Instance& instance, EffectScope::Frame frame);

  /// Unwinds the run() of each Service, the last started first, so that no new work arrives.
  /// `which` may spare some.
  [[nodiscard]] Refusals stop_services(const std::function<bool(const Instance&)>& which = {});
  /// Stops the Services, then unwinds each member: by teardown priority, and dependents first.
  [[nodiscard]] Refusals unwind();
  /// Calls `work`, and unwinds whatever happens. If an inverse refuses, that error has `work`'s as its cause.
  void run_then_unwind(std::string_view owner, const std::function<void()>& work);

 private:
  friend Refusals stop_services_inside(Instance& owner, Moment since);

  struct Service {
    Instance* instance;
    EffectScope::Frame frame;
    Moment started;
  };

  /// Moves those that `which` picks to `taken`.
  void take_services(const std::function<bool(const Service&)>& which, std::vector<Service>& taken);
  static Refusals stop(std::vector<Service> services);

  std::vector<Instance*> members_;
  std::mutex services_mutex_;
  std::vector<Service> services_;
};

/// Stops the Services that have started after `since` in the template and the `base` of `owner`, however
/// deep.
[[nodiscard]] Refusals stop_services_inside(Instance& owner, Roster::Moment since);

/// Throws ERR_EFFECT_RECOVERY_FAILED unless `refusals` is empty.
void throw_if_refused(std::string_view owner, const Refusals& refusals, const std::exception_ptr& cause = {});

}  // namespace ebb::kernel
