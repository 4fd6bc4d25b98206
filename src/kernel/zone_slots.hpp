// A resource's zone annotations, with their keys resolved to live instances on first use.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "ebb/zone.hpp"

namespace ebb::kernel {

class Instance;

class ZoneSlots {
 public:
  struct Provision {
    std::shared_ptr<const ZoneDeclaration> declaration;
    ResourceHandle key;
  };

  explicit ZoneSlots(const Instance& instance) : instance_{instance} {}

  // Both throw ERR_ZONE_ANNOTATION_MISSING where the controller and its schema disagree.
  const Provision& provision(std::string_view slot);
  /// Throws ERR_ZONE_UNRESOLVED if the annotation names no kind.
  const ZoneRequirement& requirement(std::string_view field);

 private:
  const Instance& instance_;
  std::mutex mutex_;
  std::map<std::string, Provision, std::less<>> provisions_;
  std::map<std::string, ZoneRequirement, std::less<>> requirements_;
};

}  // namespace ebb::kernel
