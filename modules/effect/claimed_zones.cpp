#include "modules/effect/claimed_zones.hpp"

#include <algorithm>

#include "context/sending.hpp"
#include "ledger/calls/standing.hpp"

namespace ebb::modules::effect {

ClaimedZones::Collecting::Collecting(ClaimedZones& zones, const ZoneEntry& zone, std::string holder,
                                     Collected& collected)
    : zones_{zones}, zone_{zone} {
  const std::lock_guard lock{zones_.mutex_};
  zones_.by_zone_.emplace(&zone_, Claimed{std::move(holder), &collected});
  ++zones_.open_;
}

ClaimedZones::Collecting::~Collecting() {
  const std::lock_guard lock{zones_.mutex_};
  zones_.by_zone_.erase(&zone_);
  --zones_.open_;
}

void ClaimedZones::note_made(const std::string& receipt_id) {
  if (!any_open()) return;
  std::vector<std::string> holders;
  {
    const std::lock_guard lock{mutex_};
    for (const Claimed* claimed : around(InvokeContext::current())) {
      claimed->collected->made.emplace(receipt_id, holders.empty() ? Repeat::Forbidden : Repeat::Allowed);
      holders.push_back(claimed->holder);
    }
  }
  const ledger::Position* position = ledger::Position::of(InvokeContext::current());
  if (!position || !position->run) return;
  for (const std::string& holder : holders) ledger::record_claim(*position, receipt_id, holder);
}

void ClaimedZones::note_replayed(const Receipts& receipts) {
  const std::lock_guard lock{mutex_};
  for (const Claimed* claimed : around(InvokeContext::current())) {
    for (const auto& receipt : receipts) claimed->collected->made.emplace(receipt.first, Repeat::Allowed);
  }
}

void ClaimedZones::note_undo(const std::string& receipt_id) {
  if (!any_open()) return;
  const std::lock_guard lock{mutex_};
  for (const Claimed* claimed : around(InvokeContext::current().sending()->caller))
    claimed->collected->taken_back.insert(receipt_id);
}

std::vector<const ClaimedZones::Claimed*> ClaimedZones::around(const InvokeContext& context) const {
  std::vector<const Claimed*> claims;
  for (const ZoneEntry* zone : context.zones()) {
    if (const auto found = by_zone_.find(zone); found != by_zone_.end()) claims.push_back(&found->second);
  }
  std::ranges::reverse(claims);
  return claims;
}

}  // namespace ebb::modules::effect
