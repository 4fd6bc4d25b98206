// A resource's zone annotations at run time. Their keys are resolved to live instances on first use.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "ebb/config.hpp"
#include "manifest/resource_zones.hpp"

namespace ebb::kernel {

class Instance;

/// A value that is made when it is first asked for, by any thread. Making it may throw, and must not wait.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    const std::lock_guard lock{mutex_};
    if (!value_) value_ = make();
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

/// The zone that one slot of one instance provides.
class SlotZone {
 public:
  SlotZone(const Instance& provider, manifest::Provision provision);

  const manifest::LayerPath& slot() const { return provision_.slot; }
  InvokeContext open_in(const InvokeContext& context) const;

 private:
  const Instance& provider_;
  manifest::Provision provision_;
  std::shared_ptr<const ZoneDeclaration> declaration_;
  Lazy<ResourceHandle> key_;
};

/// A zone that one instance must be called in.
class ZoneNeed {
 public:
  /// Throws ERR_ZONE_UNRESOLVED if the annotation names no kind.
  ZoneNeed(const Instance& requirer, manifest::Requirement requirement);

  /// The innermost zone of the right kind and key. Null if there is none, or if it lacks a required
  /// attribute.
  const ZoneEntry* find_in(const InvokeContext& context) const;
  /// Throws ERR_ZONE_REQUIRED where find_in() gives null.
  const ZoneEntry& require_in(const InvokeContext& context) const;

 private:
  const ZoneRequirement& wanted() const;
  const std::string* missing_attribute(const ZoneEntry& zone, const InvokeContext& context) const;

  const Instance& requirer_;
  manifest::Requirement requirement_;
  Lazy<ZoneRequirement> wanted_;
};

class ZoneSlots {
 public:
  ZoneSlots(const Instance& instance, const manifest::Kind& implementer);

  // What the kernel keeps, because no controller knows of it: the annotations of a template, and of a kind
  // that inherits its controller.

  /// The root of a layer's config, made to open the zones of that layer's slots around the calls through
  /// them.
  Config with_slots(Config root, std::size_t layer) const;
  /// Before each call. Throws ERR_ZONE_REQUIRED or ERR_ZONE_ATTRIBUTE_VIOLATED.
  void admit(const InvokeContext& context) const {
    if (!needs_.empty() || !violations_.empty()) enforce(context);
  }

  // What the controller keeps. Both throw ERR_ZONE_ANNOTATION_MISSING where it and its schema disagree.

  const SlotZone& provision(std::string_view slot);
  const ZoneNeed& requirement(std::string_view field);

 private:
  void enforce(const InvokeContext& context) const;

  const Instance& instance_;
  const manifest::Kind& implementer_;
  std::list<SlotZone> slots_;
  std::list<ZoneNeed> needs_;
  std::vector<manifest::Violation> violations_;

  std::mutex mutex_;
  std::map<std::string, SlotZone, std::less<>> provisions_;
  std::map<std::string, ZoneNeed, std::less<>> requirements_;
};

}  // namespace ebb::kernel
