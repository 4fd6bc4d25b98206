#include "check/calls/mermaid.hpp"

#include <set>
#include <unordered_map>

#include <fmt/format.h>

#include "check/calls/call_graph.hpp"

namespace ebb::check {
namespace {

/// Mermaid reads quotes, HTML and Markdown inside a label; its numeric entities stay text.
std::string mermaid_label(std::string_view text) {
  std::string label = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool special = byte < 0x20 || std::string_view{"\"#&<>`%*\\\x7f"}.find(c) != std::string_view::npos;
    label += special ? fmt::format("#{};", byte) : std::string{c};
  }
  return label + '"';
}

std::string region_title(const Region& region) {
  auto title = "zone of " + region.provider->describe();
  if (region.key) title += fmt::format(" on '{}'", region.key->resource->name);
  for (const auto& attribute : region.zone.attributes)
    title += fmt::format(", {}", attribute.key.as_string());
  return title;
}

std::string mermaid_arrow(const Edge& edge) {
  if (edge.transfer() == Transfer::Kept) return "-->";
  if (edge.uses.detached) return "-. detached .->";
  if (edge.uses.trigger_inbound) return "-. inbound .->";
  if (edge.uses.trigger_consumer) return "-. consumer .->";
  return edge.uses.unknown() ? "-. unknown .->" : "-. fresh context .->";
}

class Flowchart {
 public:
  explicit Flowchart(const CallGraph& calls) : calls_{calls}, box_of_(calls.vertices().size(), kUnplaced) {
    for (const auto& vertex : calls.vertices()) {
      if (vertex.callers.empty() && !vertex.callees.empty()) place_from(vertex);
    }
    // What is left hangs off a cycle.
    for (const auto& edge : calls.edges()) place_from(*edge.caller);
  }

  std::string text() const {
    auto text = "flowchart LR\n" + boxes_text();
    std::set<std::string> drawn;
    for (const auto& edge : calls_.edges()) {
      const auto line = fmt::format("  n{} {} n{}\n", edge.caller->id, mermaid_arrow(edge), edge.callee->id);
      if (drawn.insert(line).second) text += line;
    }
    return text;
  }

 private:
  static constexpr std::size_t kUnplaced = -1;
  static constexpr std::size_t kOutside = 0;

  struct Box {
    const Region* region = nullptr;
    std::vector<const Vertex*> vertices{};
    std::vector<std::size_t> boxes{};
  };

  void place_from(const Vertex& start) {
    std::deque<const Vertex*> queue;
    const auto place = [&](const Vertex& vertex, std::size_t box) {
      box_of_[vertex.id] = box;
      boxes_[box].vertices.push_back(&vertex);
      queue.push_back(&vertex);
    };
    if (box_of_[start.id] == kUnplaced) place(start, kOutside);
    for (; !queue.empty(); queue.pop_front()) {
      for (const Edge* edge : queue.front()->callees) {
        if (box_of_[edge->callee->id] != kUnplaced) continue;
        const auto around = edge->can_keep_context() ? box_of_[edge->caller->id] : kOutside;
        place(*edge->callee, box_for(edge->region, around));
      }
    }
  }

  std::size_t box_for(const Region* region, std::size_t around) {
    if (!region) return around;
    around = box_for(region->outer, around);
    const auto [known, added] = region_boxes_.try_emplace(region, boxes_.size());
    if (added) {
      boxes_[around].boxes.push_back(known->second);
      boxes_.push_back({region});
    }
    return known->second;
  }

  /// Zones can nest as deep as the manifest is long, so this keeps its own stack.
  std::string boxes_text() const {
    constexpr std::size_t kEndOfBox = kUnplaced;
    std::string text;
    std::vector<std::size_t> pending{kOutside};
    while (!pending.empty()) {
      const auto index = pending.back();
      pending.pop_back();
      if (index == kEndOfBox) {
        text += "  end\n";
        continue;
      }
      const Box& box = boxes_[index];
      if (box.region) {
        text += fmt::format("  subgraph z{}[{}]\n", index, mermaid_label(region_title(*box.region)));
        pending.push_back(kEndOfBox);
      }
      for (const Vertex* vertex : box.vertices) {
        text += fmt::format("  {}n{}[{}]\n", box.region ? "  " : "", vertex->id,
                            mermaid_label(vertex->describe()));
      }
      pending.insert(pending.end(), box.boxes.rbegin(), box.boxes.rend());
    }
    return text;
  }

  const CallGraph& calls_;
  std::vector<Box> boxes_{Box{}};
  std::vector<std::size_t> box_of_;
  std::unordered_map<const Region*, std::size_t> region_boxes_;
};

}  // namespace

std::string to_mermaid(const manifest::Graph& graph) { return Flowchart{CallGraph{graph}}.text(); }

}  // namespace ebb::check
