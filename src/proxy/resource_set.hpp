// The resources of later changes, which an earlier undo must not get ahead of.
#pragma once

#include <set>
#include <span>

#include "ledger/tree/storable.hpp"

namespace ebb::proxy {

class ResourceSet {
 public:
  void add(std::span<const ledger::ResourceName> resources) {
    names_.insert(resources.begin(), resources.end());
  }
  /// Two resources of one type overlap if their ids are equal, or one is a path inside the other.
  bool overlaps(std::span<const ledger::ResourceName> resources) const;

 private:
  bool has_it_or_one_around(ledger::ResourceName resource) const;
  bool has_one_inside(ledger::ResourceName resource) const;

  std::set<ledger::ResourceName> names_;
};

}  // namespace ebb::proxy
