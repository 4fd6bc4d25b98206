// Which resources have steps, or only wrap a call of one that has.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "manifest/graph.hpp"

namespace ebb::manifest {

class StepBearers {
 public:
  /// No way leads into a resource whose kind `is_opaque`.
  explicit StepBearers(std::function<bool(const Kind&)> is_opaque) : is_opaque_{std::move(is_opaque)} {}

  /// True if a call of it runs steps: its own, its kind's, or those of what it calls.
  bool leads_to_steps(const Resource& resource);

 private:
  struct Contents {
    bool has_steps = false;
    std::vector<const Resource*> callees;
  };
  Contents contents_of(const Resource& resource) const;

  std::function<bool(const Kind&)> is_opaque_;
  std::unordered_map<const Resource*, bool> known_;
};

/// False for a reference whose target is only used, as a connection is. `holder` is the kind of the resource
/// that has it: one that is written in YAML may hand any of its fields on to be called.
bool may_be_called(const Node& reference, const Kind& holder);

}  // namespace ebb::manifest
