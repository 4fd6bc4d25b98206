// The steps of a history as a tree, with a node for each part of a path. It points into the history.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "modules/durable-local/journal/history.hpp"

namespace ebb::modules::durable_local {

struct HistoryTree {
  /// The node `steps`. Deadlines are left out.
  static HistoryTree of(const History& history);

  /// Null if there is none.
  const HistoryTree* find(std::string_view label) const;
  /// Its own entry, decoded. Null if it has none.
  Value entry() const;
  /// It has an entry that is no call's outcome: a decision, a pin or a note.
  bool is_decision() const { return recorded && children.empty() && entry()["target"].is_null(); }
  bool has_decision(std::string_view label) const;
  /// Adds the path of each entry here and below.
  void add_paths_to(std::vector<std::string_view>& paths) const;

  std::string_view path;
  const Recorded* recorded = nullptr;
  std::map<std::string_view, HistoryTree> children;
  /// How many entries are here and below.
  std::size_t size = 0;
  /// When the last of them was made, notes and deliveries aside. Zero in format 1.
  std::int64_t latest = 0;
};

inline bool is_deadline_note(std::string_view path) { return last_label(path).starts_with("~deadline"); }

}  // namespace ebb::modules::durable_local
