#include "ledger/calls/waiting.hpp"

#include <fmt/format.h>

#include "context/sending.hpp"
#include "ledger/calls/position.hpp"
#include "ledger/owner/core.hpp"
#include "ledger/tree/ids.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

/// The current context, then those that wait for it, innermost first.
std::vector<const InvokeContext*> callers() {
  std::vector<const InvokeContext*> contexts{&InvokeContext::current()};
  while (const std::shared_ptr<Sending>& sending = contexts.back()->sending())
    contexts.push_back(&sending->caller);
  return contexts;
}

/// The receipt of this tree whose call the context is directly inside, or null.
const Receipt* receipt_in_hand(OwnedTree& owned, const InvokeContext& context) {
  if (!context.sending()) return nullptr;
  const ParsedId id = parse_id(context.sending()->receipt_id);
  const Receipt* receipt = id.tree == owned.id() ? owned.tree().find(id.name).receipt : nullptr;
  return receipt && receipt->busy != Receipt::Busy::No ? receipt : nullptr;
}

bool is_in_a_body_within(OwnedTree& owned, const InvokeContext& context, const Scope& target) {
  const Position* position = Position::of(context);
  if (!position || position->owned.get() != &owned || !position->scope->live) return false;
  return position->scope->is_within(target) && (position->scope != &target || position->inside_action);
}

std::optional<AtomicZone> atomic_zone_of_a_caller() {
  for (const InvokeContext* context : callers()) {
    if (std::optional<AtomicZone> zone = atomic_zone_of(*context)) return zone;
  }
  return std::nullopt;
}

}  // namespace

void require_outside(OwnedTree& owned, const Scope& target) {
  for (const InvokeContext* context : callers()) {
    const Receipt* receipt = receipt_in_hand(owned, *context);
    const bool is_in_a_call = receipt && receipt->scope().is_within(target);
    if (!is_in_a_call && !is_in_a_body_within(owned, *context, target)) continue;
    const std::string place =
        is_in_a_call && context->sending()->is_undo
            ? fmt::format("the undo of {}, which that rollback would wait for", receipt->identity().effect_id)
            : "an action or boundary that is still running inside it";
    throw EffectError{"EFFECT_SCOPE_TERMINAL",
                      fmt::format("scope {} cannot be rolled back from {}; throw an error instead",
                                  owned.tree().ref(target).id, place)};
  }
}

void require_outside(OwnedTree& owned, const Receipt& target) {
  if (target.busy != Receipt::Busy::WithAnother) return;
  for (const InvokeContext* context : callers()) {
    if (receipt_in_hand(owned, *context) != &target) continue;
    throw EffectError{"EFFECT_SCOPE_TERMINAL",
                      fmt::format("receipt {} cannot be undone or reconciled from its own undo, repeat or "
                                  "`verify`, which that would wait for",
                                  owned.tree().ref(target).id)};
  }
}

std::optional<AtomicZone> atomic_zone_of(const InvokeContext& context) {
  if (!context.innermost_zone()) return std::nullopt;
  for (const ZoneAttributes& zone : context.zone_attributes()) {
    if (const Value* reason = zone.attributes.find("atomic"))
      return AtomicZone{fmt::format("{} '{}'", zone.entry->kind, zone.entry->provider.name()),
                        to_text(*reason)};
  }
  return std::nullopt;
}

io::Deadline end_of_patience() {
  const auto is_undo = [](const InvokeContext* context) {
    return context->sending() && context->sending()->is_undo;
  };
  const bool may_be_awaited = atomic_zone_of_a_caller() || std::ranges::any_of(callers(), is_undo);
  return may_be_awaited ? io::after(Core::kPatience) : io::kNoDeadline;
}

void throw_out_of_patience(const OwnedTree& owned) {
  if (const std::optional<AtomicZone> zone = atomic_zone_of_a_caller()) {
    throw EffectError{
        kZoneViolated,
        fmt::format("a call of scope {} is still under way, and may be waiting for {}, which this "
                    "request is inside. Ask outside the transaction",
                    owned.id(), zone->name)};
  }
  throw EffectError{"EFFECT_SCOPE_BUSY",
                    fmt::format("a call of scope {} is still under way, and may be waiting for the undo that "
                                "this request is inside",
                                owned.id())};
}

}  // namespace ebb::ledger
