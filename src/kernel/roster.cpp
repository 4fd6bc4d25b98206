#include "kernel/roster.hpp"

#include <map>
#include <ranges>

#include "kernel/instance.hpp"

namespace ebb::kernel {
namespace {

void collect(Refusals& all, const Instance& instance, const Refusals& refusals) {
  for (const auto& [reason, error] : refusals) {
    all.push_back({instance.declaration().describe() + ": " + reason, error});
  }
}

}  // namespace

void Roster::add_service(Instance& instance, EffectScope::Frame frame) {
  const std::lock_guard lock{services_mutex_};
  services_.push_back({&instance, frame});
}

Refusals Roster::stop_services(const std::function<bool(const Instance&)>& which) {
  std::vector<Service> stopping;
  {
    const std::lock_guard lock{services_mutex_};
    std::erase_if(services_, [&](const Service& service) {
      if (which && !which(*service.instance)) return false;
      stopping.push_back(service);
      return true;
    });
  }
  Refusals refusals;
  for (const auto& [instance, frame] : std::views::reverse(stopping)) {
    collect(refusals, *instance, instance->unwind(frame));
  }
  return refusals;
}

Refusals Roster::unwind() {
  Refusals refusals = stop_services();
  std::multimap<int, Instance*> by_priority;
  for (Instance* instance : std::views::reverse(members_))
    by_priority.emplace(instance->teardown_priority(), instance);
  for (const auto& [priority, instance] : by_priority) collect(refusals, *instance, instance->close());
  members_.clear();
  return refusals;
}

void Roster::run_then_unwind(std::string_view owner, const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    throw_if_refused(owner, unwind(), std::current_exception());
    throw;
  }
  throw_if_refused(owner, unwind());
}

void throw_if_refused(std::string_view owner, const Refusals& refusals, const std::exception_ptr& cause) {
  if (!refusals.empty()) throw recovery_error(owner, refusals, cause);
}

}  // namespace ebb::kernel
