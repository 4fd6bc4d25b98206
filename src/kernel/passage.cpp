#include "kernel/passage.hpp"

#include "kernel/zone_slots.hpp"

namespace ebb::kernel {
namespace {

Passage::Shared share_trail(Passage::Trail trail) {
  return trail.empty() ? nullptr : std::make_shared<const Passage>(std::move(trail));
}

}  // namespace

void Passage::prepend(Trail slots, Config& config) {
  if (slots.empty()) return;
  if (config.passage_) slots.append(config.passage_->trail_);
  config.passage_ = share_trail(std::move(slots));
}

void Passage::hand_down(const Config& whole, std::string_view name, Config& part) {
  if (whole.passage_) prepend(whole.passage_->trail_.into(name), part);
}

Passage::Shared Passage::take_entered(Config& config) {
  if (!config.passage_) return nullptr;
  const Shared whole = config.passage_;
  config.passage_ = share_trail(whole->trail_.ahead());
  return whole->trail_.entered().empty() ? nullptr : whole;
}

Ref Passage::lead_to(Instance& target, const Config& config) {
  Ref ref{target};
  ref.passage_ = config.passage_;
  return ref;
}

InvokeContext Passage::open_in(InvokeContext context) const {
  for (const SlotZone* zone : trail_.entered()) context = zone->open_in(context);
  return context;
}

}  // namespace ebb::kernel
