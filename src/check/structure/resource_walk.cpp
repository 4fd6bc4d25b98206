#include "check/structure/resource_walk.hpp"

#include <cstdint>

namespace ebb::check {

void ResourceWalk::visit(const manifest::Resource& start) {
  constexpr std::size_t kDone = SIZE_MAX;
  struct Frame {
    const manifest::Resource* resource;
    std::vector<Link> links;
    std::size_t next = 0;
  };
  if (!depths_.emplace(&start, 0).second) return;
  std::vector<Frame> frames{{&start, visitor_.links_of(start)}};
  std::vector<Link> path;
  while (!frames.empty()) {
    Frame& frame = frames.back();
    path.resize(frames.size() - 1);
    if (frame.next == frame.links.size()) {
      depths_[frame.resource] = kDone;
      if (visitor_.on_done) visitor_.on_done(*frame.resource);
      frames.pop_back();
      continue;
    }
    const Link link = frame.links[frame.next++];
    path.push_back(link);
    const auto [entry, added] = depths_.emplace(link.to, frames.size());
    if (added) {
      frames.push_back({link.to, visitor_.links_of(*link.to)});
    } else if (entry->second != kDone && visitor_.on_cycle) {
      visitor_.on_cycle(std::span{path}.subspan(entry->second));
    }
  }
}

}  // namespace ebb::check
