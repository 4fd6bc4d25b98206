// Prepared statements by their text, in order of last use.
#pragma once

#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace ebb::db {

template <class Prepared>
class StatementCache {
 public:
  /// Null if absent. Finding counts as a use.
  Prepared* find(std::string_view sql) {
    const auto found = index_.find(sql);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->second;
  }

  /// `sql` must be absent.
  Prepared& add(std::string_view sql, Prepared prepared) {
    auto& entry = entries_.emplace_front(sql, std::move(prepared));
    index_.emplace(entry.first, entries_.begin());
    return entry.second;
  }

  Prepared take_oldest() {
    Prepared oldest = std::move(entries_.back().second);
    index_.erase(entries_.back().first);
    entries_.pop_back();
    return oldest;
  }

  std::size_t size() const { return entries_.size(); }

 private:
  using Entries = std::list<std::pair<std::string, Prepared>>;
  Entries entries_;
  std::unordered_map<std::string_view, typename Entries::iterator> index_;
};

}  // namespace ebb::db
