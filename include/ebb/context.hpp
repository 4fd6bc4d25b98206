// The only ambient state of a call: cancellation, trace, open zones, current boundary and durable run.
//
// A context never changes. The only way to make one is to derive it from another, so a member that the
// caller does not override is always carried along. Any thread may read or copy one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ebb/cancellation.hpp"
#include "ebb/zone.hpp"

namespace ebb {

/// A span of a W3C trace. The default is "no trace".
struct Trace {
  std::uint64_t trace_high = 0;
  std::uint64_t trace_low = 0;
  std::uint64_t span = 0;
  /// Zero for the first span of a trace, and for one read from a header.
  std::uint64_t parent_span = 0;
  bool sampled = false;

  /// Reads a `traceparent` header. Nothing, if it is malformed.
  static std::optional<Trace> parse(std::string_view traceparent);

  explicit operator bool() const { return span != 0; }
  /// A new span under this one; without a trace, the first span of a new one.
  Trace child() const;
  std::string traceparent() const;
  /// 32 and 16 hex digits.
  std::string trace_id() const;
  std::string span_id() const;

  bool operator==(const Trace&) const = default;
};

struct Sending;

class InvokeContext {
 public:
  /// The root context.
  InvokeContext() = default;
  InvokeContext(const InvokeContext& other) noexcept;
  InvokeContext(InvokeContext&& other) noexcept : members_{std::exchange(other.members_, nullptr)} {}
  InvokeContext& operator=(InvokeContext other) noexcept {
    std::swap(members_, other.members_);
    return *this;
  }
  ~InvokeContext();

  /// Inherits nothing and is never cancelled. Detached tasks and inbound triggers start from it.
  static const InvokeContext& root();
  /// What the innermost ContextScope of this fiber or plain thread installed; otherwise the root.
  /// The reference lasts as long as that scope: copy it to hand it to another fiber.
  static const InvokeContext& current();

  const CancellationToken& cancellation() const;
  const Trace& trace() const;
  /// The ledger's innermost boundary and the durable run, each opaque to all but its owner. Null if none.
  const std::shared_ptr<void>& boundary() const;
  const std::shared_ptr<void>& durable_run() const;
  /// True in the `invoke` of an action's `execute` or `recover`. There a driver never repeats a send whose
  /// outcome is in doubt, and an HTTP status outside `success` always throws.
  bool inside_change() const;
  /// The ledger's innermost call for a receipt, which only Ebb's own drivers can look into. Null if none.
  const std::shared_ptr<Sending>& sending() const;
  /// For a controller whose call has just changed the outside world. If the action around it then fails, its
  /// outcome is unknown rather than failed. Outside a change it does nothing.
  void mark_applied() const;

  [[nodiscard]] InvokeContext with_cancellation(CancellationToken token) const;
  [[nodiscard]] InvokeContext with_trace(const Trace& trace) const;
  [[nodiscard]] InvokeContext with_boundary(std::shared_ptr<void> boundary) const;
  [[nodiscard]] InvokeContext with_durable_run(std::shared_ptr<void> run) const;
  [[nodiscard]] InvokeContext with_inside_change(bool inside) const;
  [[nodiscard]] InvokeContext with_sending(std::shared_ptr<Sending> sending, bool inside_change) const;
  /// Opens a zone. Its new entry is the result's innermost_zone().
  [[nodiscard]] InvokeContext with_zone(std::shared_ptr<const ZoneDeclaration> declaration,
                                        ResourceHandle provider, ResourceHandle key = {}) const;

  // Entries last as long as any context that holds them.

  /// Null if no zone is open.
  const ZoneEntry* innermost_zone() const;
  /// Outermost first.
  std::vector<const ZoneEntry*> zones() const;
  /// The innermost zone that satisfies the requirement, or null.
  const ZoneEntry* find_zone(const ZoneRequirement& requirement) const;
  /// The same, but throws ERR_ZONE_REQUIRED, naming `requirer`, where there is none.
  const ZoneEntry& require_zone(const ZoneRequirement& requirement, const ResourceHandle& requirer) const;
  /// The zones correlated on `key`, innermost first.
  std::vector<const ZoneEntry*> zones_for(const ResourceHandle& key) const;
  /// Every open zone with what it guarantees, innermost first.
  std::vector<ZoneAttributes> zone_attributes() const;

 private:
  struct Members;
  struct Shared;
  const Members& members() const;
  template <class Change>
  InvokeContext derive(Change change) const;

  Shared* members_ = nullptr;  // null for the root
};

/// Makes a context current on this fiber or thread until the end of the block. It allocates nothing and
/// counts no reference: an lvalue is borrowed and must outlive the scope, a temporary is kept.
class [[nodiscard]] ContextScope {
 public:
  explicit ContextScope(const InvokeContext& context);
  explicit ContextScope(InvokeContext&& context);
  /// What `condition ? derived() : borrowed` gives. It is a temporary too, so it is copied.
  explicit ContextScope(const InvokeContext&& context) : ContextScope{InvokeContext{context}} {}
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  InvokeContext kept_;
  const void* previous_;
};

}  // namespace ebb
