// Execution zones: regions that a provider opens around its body, and that other resources require.
// The stack of open zones is a member of the InvokeContext (ebb/context.hpp).
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ebb/value.hpp"

namespace ebb {

/// The identity of one live instance. Nothing leads from a handle back to the instance.
class ResourceHandle {
 public:
  /// Nobody: as a key, "uncorrelated".
  ResourceHandle() = default;
  /// A handle unlike any other of this process. `kind` and `name` are for messages only.
  static ResourceHandle mint(std::string kind, std::string name);

  explicit operator bool() const { return identity_ != nullptr; }
  // Each of these is empty for nobody.
  const std::string& id() const;
  const std::string& kind() const;
  const std::string& name() const;

  bool operator==(const ResourceHandle&) const = default;

 private:
  struct Identity;
  std::shared_ptr<const Identity> identity_;
};

/// One open zone: three identities and no payload. Its address is stable, and unique while the zone is
/// open, so a provider keys its private state on that.
struct ZoneEntry {
  /// The provider's canonical kind: "sql.Transaction".
  std::string kind;
  ResourceHandle provider;
  /// Nobody, for an uncorrelated zone.
  ResourceHandle key;
};

/// What a kind's schema says about one providing slot. Made once, and shared by all zones opened there.
struct ZoneDeclaration {
  std::string kind;
  /// Every kind that `kind` extends, directly or not.
  std::vector<std::string> extends{};
  /// What the zone guarantees: an attribute's name and its author's reason.
  Map attributes{};
};

/// An open zone and what its slot declares. Valid while the context that it came from lives.
struct ZoneAttributes {
  const ZoneEntry* entry;
  Map attributes;
};

struct ZoneRequirement {
  /// Canonical. A zone of a kind that extends it will do.
  std::string kind;
  /// Nobody: any zone of the kind will do.
  ResourceHandle key{};
  /// The author's, quoted in the error.
  std::string reason{};
};

}  // namespace ebb
