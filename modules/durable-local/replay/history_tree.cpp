#include "modules/durable-local/replay/history_tree.hpp"

#include <algorithm>

#include "modules/durable-local/journal/reading.hpp"
#include "modules/durable-local/journal/records.hpp"

namespace ebb::modules::durable_local {

HistoryTree HistoryTree::of(const History& history) {
  HistoryTree root;
  root.path = "steps";
  for (const auto& [key, recorded] : entries_inside(history, "steps")) {
    const std::string_view path = key;
    if (is_deadline_note(path)) continue;
    const std::int64_t at = must_be_replayed(path) ? recorded.at : 0;
    HistoryTree* node = &root;
    while (node->path.size() < path.size()) {
      const std::string_view inner = path.substr(0, path.find('/', node->path.size() + 1));
      node = &node->children[last_label(inner)];
      node->path = inner;
      node->latest = std::max(node->latest, at);
      ++node->size;
    }
    node->recorded = &recorded;
    ++root.size;
    root.latest = std::max(root.latest, at);
  }
  return root;
}

const HistoryTree* HistoryTree::find(std::string_view label) const {
  const auto found = children.find(label);
  return found == children.end() ? nullptr : &found->second;
}

Value HistoryTree::entry() const { return recorded ? decode_from_journal(recorded->bytes) : Value{}; }

bool HistoryTree::has_decision(std::string_view label) const {
  const HistoryTree* child = find(label);
  return child && child->is_decision();
}

void HistoryTree::add_paths_to(std::vector<std::string_view>& paths) const {
  if (recorded) paths.push_back(path);
  for (const auto& [label, child] : children) child.add_paths_to(paths);
}

}  // namespace ebb::modules::durable_local
