// A depth-first walk over resources that keeps its own stack, so a chain of any length is safe.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "manifest/graph.hpp"

namespace ebb::check {

class ResourceWalk {
 public:
  struct Link {
    const manifest::Resource* from = nullptr;
    const manifest::Resource* to = nullptr;
    manifest::Position position;
  };

  struct Visitor {
    std::function<std::vector<Link>(const manifest::Resource&)> links_of;
    /// Once for each resource, after all that it leads to, cycles aside. May be empty.
    std::function<void(const manifest::Resource&)> on_done{};
    /// With the links of a cycle, in order. May be empty.
    std::function<void(std::span<const Link>)> on_cycle{};
  };

  explicit ResourceWalk(Visitor visitor) : visitor_{std::move(visitor)} {}

  /// Skips what an earlier call reached.
  void visit(const manifest::Resource& start);

 private:
  Visitor visitor_;
  /// The depth at which a resource is on the path, or kDone.
  std::unordered_map<const manifest::Resource*, std::size_t> depths_;
};

}  // namespace ebb::check
