#include "kernel/live_scope.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "io/fiber.hpp"
#include "kernel/init_loop.hpp"
#include "kernel/instance.hpp"
#include "kernel/live_module.hpp"
#include "kernel/place.hpp"

namespace ebb::kernel {

LiveScope::LiveScope(const manifest::Scope& declared, LiveModule& module, Roster& roster)
    : declared_{declared}, module_{module}, parent_{nullptr}, roster_{roster}, lexical_{*this, nullptr} {}

LiveScope::LiveScope(const manifest::Scope& declared, LiveScope& parent, Roster& roster, const Self* self,
                     Instance* owner)
    : declared_{declared},
      module_{parent.module_},
      parent_{&parent},
      owner_{owner},
      casting_{owner ? owner->scope().casting_ : parent.casting_},
      roster_{roster},
      lexical_{*this, self} {}

// Work that was abandoned may call any of the instances, so none goes before all of it has ended.
LiveScope::~LiveScope() { wait_until_unused(); }

bool LiveScope::is_in_use() const { return std::ranges::any_of(instances_, &Instance::is_in_use); }

void LiveScope::wait_until_unused() const {
  for (const auto& instance : instances_) instance->wait_until_unused();
}

LiveGraph& LiveScope::graph() const {
  if (owner_) return owner_->scope().graph();
  return parent_ ? parent_->graph() : module_.graph();
}

void LiveScope::place_beside(Casting& casting, LiveScope* running) {
  casting_ = &casting;
  running_ = running;
}

void LiveScope::initialise() {
  if (io::stack_nearly_exhausted()) {
    throw Error{"ERR_DISPATCH_TOO_DEEP",
                "templates are nested too deeply: does one contain itself?",
                {.data = Map{{"final", true}}}};
  }
  for (const manifest::Resource* resource : declared_.resources) {
    instances_.push_back(std::make_unique<Instance>(*resource, *this));
  }
  if (casting_) casting_->cast(*this);
  initialise_all(instances_, roster_);
}

Instance& LiveScope::resolve(const manifest::Node& reference) const {
  const auto& [target, route, uses, inputs] = reference.reference;
  Instance* found = route.empty() ? instance_of(*target) : module_.follow(route).scope().instance_of(*target);
  if (!found) {
    throw Error{"ERR_SCOPE_RESOURCE_NOT_FOUND",
                fmt::format("{}: {} exists only inside with_scope()", place_of(reference.position),
                            target->describe())};
  }
  return *found;
}

Instance* LiveScope::instance_of(const manifest::Resource& resource) const {
  if (resource.scope == &declared_ && !instances_.empty())
    return &instances_[resource.index]->or_replacement();
  return parent_ ? parent_->instance_of(resource) : nullptr;
}

Instance* LiveScope::find(std::string_view name) const {
  const manifest::Resource* resource = declared_.find(name);
  if (resource && !resource->is_only_named) return instance_of(*resource);
  for (const LiveScope* scope = this; scope; scope = scope->parent_) {
    if (scope->running_) return scope->running_->find(name);
  }
  return nullptr;
}

Map LiveScope::published() const {
  if (running_) return running_->published();
  Map resources = parent_ ? parent_->published() : module_.published_imports();
  for (const auto& instance : instances_) {
    const Instance& shown = instance->or_replacement();
    if (shown.ready() && !instance->declaration().origin) resources.set(instance->name(), shown.snapshot());
  }
  return resources;
}

Map LiveScope::published(std::span<const cel::MemberChain> chains) const {
  Map resources;
  for (const auto& [names, offset] : chains) {
    if (names[0] != "resources") continue;
    if (names.size() == 1) return published();
    if (const Instance* instance = find(names[1])) {
      resources.set(names[1], instance->snapshot());
    } else if (const LiveModule* imported = module_.find_published_import(names[1])) {
      resources.set(names[1], imported->published());
    }
  }
  return resources;
}

void LiveScope::require_status(std::span<const cel::MemberChain> chains) const {
  for (const auto& [names, offset] : chains) {
    if (names[0] != "resources" || names.size() < 3) continue;
    const LiveModule* imported =
        names.size() > 3 && names[3] == "status" ? module_.find_published_import(names[1]) : nullptr;
    const Instance* instance = imported ? imported->find_export(names[2]) : nullptr;
    if (names[2] == "status") instance = find(names[1]);
    if (instance) instance->require_status();
  }
}

void OwnedScope::initialise(Steps& steps) {
  // First, so that a failure half way unwinds the resources before it.
  steps.yield([this] {
    const Refusals refusals = roster.unwind();
    if (scope.is_in_use()) scope.owner()->linger([this] { scope.wait_until_unused(); });
    throw_if_refused(scope.self()->name, refusals);
  });
  scope.initialise();
}

}  // namespace ebb::kernel
