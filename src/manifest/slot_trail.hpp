// Follows a walk down a config, and through each `self.x` on the way, to tell which providing slots it
// enters.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/zones.hpp"

namespace ebb::manifest {

/// `Zone` is whatever the walker keeps for a slot.
template <class Zone>
class SlotTrail {
 public:
  /// `path` leads from here to the slot. Both must outlive the trail, and those made from it.
  void add(const Zone& zone, const KeyPath& path) { slots_.push_back({&zone, path}); }
  /// For a place that `self` passes on: the slots of the config that it comes from are entered last.
  void append(const SlotTrail& source) {
    slots_.insert(slots_.end(), source.slots_.begin(), source.slots_.end());
  }
  bool empty() const { return slots_.empty(); }

  /// The trail one member or item further down.
  SlotTrail into(std::string_view name) const {
    SlotTrail inner;
    for (const Slot& slot : slots_) {
      if (slot.rest.empty()) {
        inner.slots_.push_back(slot);
      } else if (slot.rest.front() == name) {
        inner.slots_.push_back({slot.zone, slot.rest.subspan(1)});
      }
    }
    return inner;
  }

  /// The zones of the slots that have been entered, the outermost first.
  std::vector<const Zone*> entered() const {
    std::vector<const Zone*> zones;
    for (const Slot& slot : slots_) {
      if (slot.rest.empty()) zones.push_back(slot.zone);
    }
    return zones;
  }

  /// The trail without those.
  SlotTrail ahead() const {
    SlotTrail rest = *this;
    std::erase_if(rest.slots_, [](const Slot& slot) { return slot.rest.empty(); });
    return rest;
  }

 private:
  struct Slot {
    const Zone* zone;
    std::span<const std::string> rest;
  };

  std::vector<Slot> slots_;
};

}  // namespace ebb::manifest
