#include "ebb/context.hpp"

#include <algorithm>
#include <atomic>

#include <fmt/format.h>

#include "context/zone_serial.hpp"
#include "ebb/error.hpp"
#include "io/fiber.hpp"

namespace ebb {
namespace detail {

struct NumberedEntry : ZoneEntry {
  std::uint64_t serial;
};

struct ZoneLink {
  NumberedEntry entry;
  std::shared_ptr<const ZoneDeclaration> declaration;
  std::shared_ptr<const ZoneLink> outer;

  bool satisfies(const ZoneRequirement& requirement) const {
    if (requirement.key && requirement.key != entry.key) return false;
    const auto& extends = declaration->extends;
    return entry.kind == requirement.kind || std::ranges::find(extends, requirement.kind) != extends.end();
  }
};

}  // namespace detail

struct InvokeContext::Members {
  CancellationToken cancellation;
  Trace trace;
  std::shared_ptr<const detail::ZoneLink> zones;
  std::shared_ptr<void> boundary;
  std::shared_ptr<void> durable_run;
  std::shared_ptr<Sending> sending;
  bool inside_change = false;
};

struct InvokeContext::Shared {
  Members members;
  std::atomic<std::uint32_t> references{1};
};

InvokeContext::InvokeContext(const InvokeContext& other) noexcept : members_{other.members_} {
  if (members_) members_->references.fetch_add(1, std::memory_order_relaxed);
}

InvokeContext::~InvokeContext() {
  if (members_ && members_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete members_;
}

const InvokeContext& InvokeContext::root() {
  static const InvokeContext context;
  return context;
}

const InvokeContext& InvokeContext::current() {
  return io::fiber_local ? *static_cast<const InvokeContext*>(io::fiber_local) : root();
}

const InvokeContext::Members& InvokeContext::members() const {
  static const Members none;
  return members_ ? members_->members : none;
}

template <class Change>
InvokeContext InvokeContext::derive(Change change) const {
  InvokeContext derived;
  derived.members_ = new Shared{members()};
  change(derived.members_->members);
  return derived;
}

const CancellationToken& InvokeContext::cancellation() const { return members().cancellation; }
const Trace& InvokeContext::trace() const { return members().trace; }
const std::shared_ptr<void>& InvokeContext::boundary() const { return members().boundary; }
const std::shared_ptr<void>& InvokeContext::durable_run() const { return members().durable_run; }
bool InvokeContext::inside_change() const { return members().inside_change; }
const std::shared_ptr<Sending>& InvokeContext::sending() const { return members().sending; }

InvokeContext InvokeContext::with_cancellation(CancellationToken token) const {
  return derive([&](Members& members) { members.cancellation = std::move(token); });
}

InvokeContext InvokeContext::with_trace(const Trace& trace) const {
  return derive([&](Members& members) { members.trace = trace; });
}

InvokeContext InvokeContext::with_boundary(std::shared_ptr<void> boundary) const {
  return derive([&](Members& members) { members.boundary = std::move(boundary); });
}

InvokeContext InvokeContext::with_durable_run(std::shared_ptr<void> run) const {
  return derive([&](Members& members) { members.durable_run = std::move(run); });
}

InvokeContext InvokeContext::with_inside_change(bool inside) const {
  if (inside == inside_change()) return *this;
  return derive([&](Members& members) { members.inside_change = inside; });
}

InvokeContext InvokeContext::with_sending(std::shared_ptr<Sending> sending, bool inside_change) const {
  return derive([&](Members& members) {
    members.sending = std::move(sending);
    members.inside_change = inside_change;
  });
}

InvokeContext InvokeContext::with_zone(std::shared_ptr<const ZoneDeclaration> declaration,
                                       ResourceHandle provider, ResourceHandle key) const {
  return derive([&](Members& members) {
    static std::atomic<std::uint64_t> opened = 0;
    detail::NumberedEntry entry{{declaration->kind, std::move(provider), std::move(key)}, ++opened};
    members.zones = std::make_shared<const detail::ZoneLink>(
        detail::ZoneLink{std::move(entry), std::move(declaration), std::move(members.zones)});
  });
}

std::uint64_t serial_of(const ZoneEntry& entry) {
  return static_cast<const detail::NumberedEntry&>(entry).serial;
}

const ZoneEntry* InvokeContext::innermost_zone() const {
  return members().zones ? &members().zones->entry : nullptr;
}

std::vector<const ZoneEntry*> InvokeContext::zones() const {
  std::vector<const ZoneEntry*> entries;
  for (const auto* link = members().zones.get(); link; link = link->outer.get())
    entries.push_back(&link->entry);
  std::ranges::reverse(entries);
  return entries;
}

const ZoneEntry* InvokeContext::find_zone(const ZoneRequirement& requirement) const {
  for (const auto* link = members().zones.get(); link; link = link->outer.get()) {
    if (link->satisfies(requirement)) return &link->entry;
  }
  return nullptr;
}

const ZoneEntry& InvokeContext::require_zone(const ZoneRequirement& requirement,
                                             const ResourceHandle& requirer) const {
  if (const auto* entry = find_zone(requirement)) return *entry;
  auto message = fmt::format("{} '{}': no {} zone open", requirer.kind(), requirer.name(), requirement.kind);
  if (requirement.key) message += fmt::format(" on {} '{}'", requirement.key.kind(), requirement.key.name());
  if (!requirement.reason.empty()) message += ": " + requirement.reason;
  throw Error{"ERR_ZONE_REQUIRED", message};
}

std::vector<const ZoneEntry*> InvokeContext::zones_for(const ResourceHandle& key) const {
  std::vector<const ZoneEntry*> entries;
  if (!key) return entries;
  for (const auto* link = members().zones.get(); link; link = link->outer.get()) {
    if (link->entry.key == key) entries.push_back(&link->entry);
  }
  return entries;
}

std::vector<ZoneAttributes> InvokeContext::zone_attributes() const {
  std::vector<ZoneAttributes> open;
  for (const auto* link = members().zones.get(); link; link = link->outer.get()) {
    open.push_back({&link->entry, link->declaration->attributes});
  }
  return open;
}

ContextScope::ContextScope(const InvokeContext& context)
    : previous_{std::exchange(io::fiber_local, &context)} {}

ContextScope::ContextScope(InvokeContext&& context)
    : kept_{std::move(context)}, previous_{std::exchange(io::fiber_local, &kept_)} {}

ContextScope::~ContextScope() { io::fiber_local = previous_; }

}  // namespace ebb
