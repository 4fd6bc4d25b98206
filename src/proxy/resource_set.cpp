#include "proxy/resource_set.hpp"

#include <algorithm>

namespace ebb::proxy {

bool ResourceSet::overlaps(std::span<const ledger::ResourceName> resources) const {
  return std::ranges::any_of(resources, [this](const ledger::ResourceName& resource) {
    return has_it_or_one_around(resource) || has_one_inside(resource);
  });
}

bool ResourceSet::has_it_or_one_around(ledger::ResourceName resource) const {
  while (!names_.contains(resource)) {
    const std::size_t slash = resource.id.rfind('/');
    if (slash == std::string::npos || slash == 0) return false;
    resource.id.resize(slash);
  }
  return true;
}

bool ResourceSet::has_one_inside(ledger::ResourceName resource) const {
  resource.id += '/';
  const auto next = names_.lower_bound(resource);
  return next != names_.end() && next->name_space == resource.name_space && next->type == resource.type &&
         next->id.starts_with(resource.id);
}

}  // namespace ebb::proxy
