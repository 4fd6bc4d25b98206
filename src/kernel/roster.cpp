#include "kernel/roster.hpp"

#include <algorithm>
#include <atomic>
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

Roster::Moment Roster::now() {
  static std::atomic<std::uint64_t> moments;
  return Moment{++moments};
}

void Roster::add_service(Instance& instance, EffectScope::Frame frame) {
  const std::lock_guard lock{services_mutex_};
  services_.push_back({&instance, frame, now()});
}

void Roster::take_services(const std::function<bool(const Service&)>& which, std::vector<Service>& taken) {
  const std::lock_guard lock{services_mutex_};
  std::erase_if(services_, [&](const Service& service) {
    if (!which(service)) return false;
    taken.push_back(service);
    return true;
  });
}

Refusals Roster::stop(std::vector<Service> services) {
  std::ranges::sort(services, std::greater{}, &Service::started);
  Refusals refusals;
  for (const auto& [instance, frame, started] : services)
    collect(refusals, *instance, instance->unwind(frame));
  return refusals;
}

Refusals Roster::stop_services(const std::function<bool(const Instance&)>& which) {
  std::vector<Service> stopping;
  take_services([&](const Service& service) { return !which || which(*service.instance); }, stopping);
  return stop(std::move(stopping));
}

Refusals stop_services_inside(Instance& owner, Roster::Moment since) {
  std::vector<Roster::Service> stopping;
  std::vector<LiveScope*> unvisited = owner.owned_scopes();
  while (!unvisited.empty()) {
    const LiveScope& scope = *unvisited.back();
    unvisited.pop_back();
    scope.roster().take_services([&](const auto& service) { return service.started > since; }, stopping);
    for (const auto& instance : scope.instances()) {
      std::ranges::copy(instance->owned_scopes(), std::back_inserter(unvisited));
    }
  }
  return Roster::stop(std::move(stopping));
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
