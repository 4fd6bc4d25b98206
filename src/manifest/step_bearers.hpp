// Which resources have steps, or only wrap a call of one that has.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "manifest/graph.hpp"

namespace ebb::manifest {

class StepBearers {
 public:
  using KindTest = std::function<bool(const Kind&)>;

  /// No way leads into a resource whose kind `is_opaque`. One whose kind `counts_as_steps` is taken to have
  /// some.
  StepBearers(KindTest is_opaque, KindTest counts_as_steps)
      : is_opaque_{std::move(is_opaque)}, counts_as_steps_{std::move(counts_as_steps)} {}

  /// True if a call of it runs steps: its own, its kind's, or those of what it calls.
  bool leads_to_steps(const Resource& resource);

 private:
  struct Contents {
    bool has_steps = false;
    std::vector<const Resource*> callees;
  };
  Contents contents_of(const Resource& resource) const;

  KindTest is_opaque_;
  KindTest counts_as_steps_;
  std::unordered_map<const Resource*, bool> known_;
};

/// False for a reference whose target is only used, as a connection is. `holder` is the kind of the resource
/// that has it: one that is written in YAML may hand any of its fields on to be called.
bool may_be_called(const Node& reference, const Kind& holder);

/// True for a Mount that passes on its holder's calls, as an agent's source of tools does. That is known only
/// of one that extends a built-in abstract kind.
bool is_mount_that_passes_calls(const Kind& kind);

}  // namespace ebb::manifest
