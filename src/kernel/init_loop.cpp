#include "kernel/init_loop.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include <fmt/format.h>

#include "kernel/init_order.hpp"
#include "kernel/instance.hpp"
#include "kernel/live_scope.hpp"

namespace ebb::kernel {
namespace {

/// A resource that is not ready yet, and how its last attempt ended.
struct Candidate {
  Instance* instance;
  std::optional<Error> error{};
  const Instance* awaited = nullptr;
  bool has_failed = false;

  bool is_deferred() const { return error && is_deferral(*error); }
  /// Its inverses refused, or its error says that another attempt is of no use.
  bool is_withheld() const {
    return error && (error->code() == "ERR_EFFECT_RECOVERY_FAILED" || error->data()["final"] == true);
  }

  /// True if this got further than any attempt before it. A first failure counts: it earns a retry.
  bool attempt() {
    const bool was_created = instance->created();
    awaited = nullptr;
    try {
      for (const manifest::Resource* needed : prerequisites_of(instance->declaration())) {
        const Instance& dependency = *instance->scope().instance_of(*needed);
        if (!dependency.ready()) throw Pending{dependency};
      }
      instance->initialise();
      return true;
    } catch (const Pending& pending) {
      error = pending;
      awaited = &pending.awaited();
    } catch (...) {
      error = Error::from(std::current_exception());
    }
    if (is_deferred()) return instance->created() && !was_created && !has_failed;
    return !std::exchange(has_failed, true);
  }
};

/// Follows who waits for whom, among resources that all wait. Empty if that leads to no cycle.
std::string describe_cycle(const std::vector<Candidate>& waiting) {
  std::unordered_map<const Instance*, const Instance*> awaited_by;
  for (const Candidate& candidate : waiting) awaited_by[candidate.instance] = candidate.awaited;
  // After as many steps as there are resources, a walk that has not ended is inside the cycle.
  const Instance* start = waiting.front().instance;
  for (std::size_t i = 0; start && i < waiting.size(); ++i) start = awaited_by[start];
  if (!start) return "";
  std::string path = start->name();
  for (const Instance* next = awaited_by[start]; next != start; next = awaited_by[next]) {
    path += " -> " + next->name();
  }
  return fmt::format("{} is part of a circular dependency: {} -> {}", start->locate(), path, start->name());
}

/// Reports the root causes in full, and only counts the resources that waited for them.
[[noreturn]] void throw_init_failure(const std::vector<Candidate>& stuck) {
  const bool all_deferred = std::ranges::all_of(stuck, &Candidate::is_deferred);
  if (all_deferred) {
    for (const auto& [instance, error, awaited, has_failed] : stuck) {
      if (awaited && &awaited->scope() != &instance->scope()) throw Pending{*awaited};
    }
    if (std::string cycle = describe_cycle(stuck); !cycle.empty())
      throw Error{"ERR_CIRCULAR_DEPENDENCY", cycle};
  }
  std::vector<std::string> lines;
  std::exception_ptr cause;
  for (const Candidate& candidate : stuck) {
    if (candidate.is_deferred() && !all_deferred) continue;
    const Error& error = *candidate.error;
    lines.push_back(fmt::format("{} could not be initialised: {} [{}]", candidate.instance->locate(),
                                error.message(), error.code()));
    // The first failure becomes the cause, and its place is reported through that.
    if (const std::string place = error.place(); cause && !place.empty()) lines.back() += " at " + place;
    if (!cause) cause = std::make_exception_ptr(error);
  }
  if (const std::size_t blocked = stuck.size() - lines.size(); blocked > 0) {
    lines.push_back(
        fmt::format("{} more {} blocked by that", blocked, blocked == 1 ? "resource is" : "resources are"));
  }
  // These have had their retry. Another, by a template around them, would double the work at each level.
  throw Error{"ERR_RESOURCE_INITIALIZATION_FAILED",
              fmt::format("{}", fmt::join(lines, "\n")),
              {.data = Map{{"final", true}}, .cause = cause}};
}

}  // namespace

void initialise_all(std::span<const std::unique_ptr<Instance>> instances, Roster& roster) {
  if (instances.empty()) return;
  const CancellationToken cancellation = InvokeContext::current().cancellation();
  const ContextScope scope{ResourceContext::root_context(cancellation)};
  std::vector<Candidate> waiting;
  for (const std::size_t index : init_order(*instances.front()->declaration().scope)) {
    if (instances[index]->needs_initialising()) waiting.push_back({instances[index].get()});
  }
  for (bool progressed = true; progressed && !waiting.empty();) {
    progressed = false;
    for (Candidate& candidate : waiting) {
      if (candidate.is_withheld() || cancellation.is_cancelled()) continue;
      progressed |= candidate.attempt();
      if (candidate.instance->ready()) roster.add(*candidate.instance);
    }
    std::erase_if(waiting, [](const Candidate& candidate) { return candidate.instance->ready(); });
  }
  if (waiting.empty()) return;
  // A deferral keeps the controller, and with it whatever its constructor performed.
  for (const Candidate& candidate : waiting) roster.add(*candidate.instance);
  if (std::ranges::none_of(waiting, [](const Candidate& each) {
        return each.error && each.error->code() == "ERR_EFFECT_RECOVERY_FAILED";
      })) {
    cancellation.throw_if_cancelled();
  }
  std::erase_if(waiting, [](const Candidate& candidate) { return !candidate.error; });
  throw_init_failure(waiting);
}

}  // namespace ebb::kernel
