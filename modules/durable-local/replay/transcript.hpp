// A run's history as one execution knows it: what it has reached, and what it has yet to write.
#pragma once

#include <optional>
#include <set>
#include <unordered_map>

#include "modules/durable-local/journal/runs.hpp"

namespace ebb::modules::durable_local {

class Transcript {
 public:
  explicit Transcript(History history);

  const History& history() const { return history_; }
  Progress& unwritten() { return unwritten_; }
  std::uint64_t visits() const { return visits_; }

  /// The entry's bytes, or null if there is none. It counts as reached.
  const Value* visit(const std::string& path);
  /// The same for all that one attempt at a call recorded inside it.
  void visit_inside(const std::string& attempt);
  /// Adds an entry, which the caller must write or leave in unwritten().
  Entry add(std::string path, Value bytes, kernel::WallTime now);
  /// Adds one that another process has written, unless it is known.
  void learn(const std::string& path, const Recorded& recorded) { history_.emplace(path, recorded); }

  /// True if an earlier execution recorded it.
  bool was_loaded(const std::string& path) const;
  /// The first entry inside `branch`, other than those inside `reached`, that is yet to be reached.
  std::optional<std::string_view> first_unreached(std::string_view branch,
                                                  std::string_view reached = {}) const;

  // These take entries out of the history with the next write.

  void remove(const std::string& path);
  void archive(const kernel::Passed& passed);
  void archive_unvisited_inside(const std::string& path);

 private:
  template <class Which>
  void archive_inside(const std::string& path, const Which& which);
  History::iterator erase(History::iterator entry);
  void drop_erased_from_unwritten();

  History history_;
  /// Only what must be replayed.
  std::set<std::string_view> unreached_;
  /// When each was last visited.
  std::unordered_map<const Recorded*, std::uint64_t> visited_;
  std::uint64_t visits_ = 0;
  std::int64_t loaded_until_ = 0;
  std::int64_t latest_ = 0;
  Progress unwritten_;
};

}  // namespace ebb::modules::durable_local
