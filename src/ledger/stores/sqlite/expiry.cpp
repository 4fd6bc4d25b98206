// Retention and history: the two ways in which a SQLite ledger gives space back.
#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "ledger/stores/sqlite/log.hpp"

namespace ebb::ledger::sqlite {
namespace {

/// Its parameter is the time.
constexpr std::string_view kNoLiveKey =
    "NOT EXISTS (SELECT 1 FROM keys WHERE tree = id AND updated_at + lifetime > ?)";

void prune_logs(const Session& session, std::span<const FiledLog> logs) {
  drop_payloads(session, logs);
  for (const FiledLog& log : logs) {
    session.run("UPDATE news SET payloads = NULL WHERE tree = ?", {log.tree});
    session.run("DELETE FROM keys WHERE tree = ?", {log.tree});
    session.run("UPDATE trees SET pruned = 1 WHERE id = ?", {log.tree});
  }
}

void delete_tree(const Session& session, const FiledLog& log) {
  delete_log(session, log);
  session.run("DELETE FROM news WHERE tree = ?", {log.tree});
  session.run("DELETE FROM keys WHERE tree = ?", {log.tree});
  session.run("DELETE FROM resources WHERE tree = ?", {log.tree});
  session.run("DELETE FROM trees WHERE id = ?", {log.tree});
}

struct ChosenTree {
  FiledLog log;
  std::string earlier_below;
  bool is_pruned;
};
/// By their ids.
using ChosenTrees = std::map<std::string, ChosenTree>;

ChosenTrees choose_rested(const Session& session, const std::string& name_space, Time before,
                          std::span<const OldTree> trees) {
  const std::string select = fmt::format(
      "SELECT CAST(last_entry AS integer), pruned != 0 FROM trees "
      "WHERE id = ? AND namespace = ? AND updated_at < ? AND {} AND {}",
      kAtRestCondition, kNoLiveKey);
  ChosenTrees chosen;
  for (const auto& [id, earlier_below] : trees) {
    for (const List& row :
         session.rows(select, {id, name_space, time_column(before), time_column(session.now)}))
      chosen.emplace(id, ChosenTree{{id, row[0].as_int()}, earlier_below, row[1] == 1});
  }
  return chosen;
}

/// Finds the earlier trees whose undos may conflict with the chosen ones. It asks once for each resource.
class Rivals {
 public:
  Rivals(const Session& session, const std::string& name_space, const ChosenTrees& chosen)
      : session_{session}, name_space_{name_space}, chosen_{chosen} {
    std::int64_t last_entry = 0;
    for (const auto& [id, tree] : chosen) {
      below_ = std::max(below_, tree.earlier_below);
      last_entry = std::max(last_entry, tree.log.last);
    }
    // An earlier change was filed at most one segment later.
    segments_ = segments_up_to(session, segment_of(last_entry) + 1);
  }

  bool need(const ChosenTree& tree) {
    const std::vector<List> resources = session_.rows(
        "SELECT CAST(type AS text), CAST(key AS text) FROM resources WHERE tree = ? AND key != ''",
        {tree.log.tree});
    return std::ranges::any_of(resources, [&](const List& row) {
      const ResourceKey resource{std::string{row[0].as_string()}, std::string{row[1].as_string()}};
      const auto [first, is_new] = first_rivals_.try_emplace(resource);
      if (is_new) first->second = first_rival(resource);
      return first->second < tree.earlier_below;
    });
  }

 private:
  /// `below_` if there is none before that.
  std::string first_rival(const ResourceKey& resource) const {
    static const std::string select = fmt::format(
        "SELECT tree FROM resources CROSS JOIN trees ON id = tree "
        "WHERE segment = ? AND type = ? AND key = ? AND tree > ? AND tree < ? AND namespace = ? "
        "AND NOT (pruned != 0 AND {}) ORDER BY tree LIMIT 1",
        kAtRestCondition);
    std::string first = below_;
    for (const std::int64_t segment : segments_) {
      std::vector<std::string> found{""};
      do {
        found = session_.texts(select, {segment, resource.type, resource.id, found[0], first, name_space_});
      } while (!found.empty() && chosen_.contains(found[0]));
      if (!found.empty()) first = found[0];
    }
    return first;
  }

  const Session& session_;
  const std::string& name_space_;
  const ChosenTrees& chosen_;
  std::string below_;
  std::vector<std::int64_t> segments_;
  std::map<ResourceKey, std::string> first_rivals_;
};

}  // namespace

Pruned prune(const Session& session, const std::string& name_space, Time before, std::size_t limit) {
  const std::string select = fmt::format(
      "SELECT CAST(id AS text), CAST(last_entry AS integer) FROM trees INDEXED BY trees_at_rest "
      "WHERE namespace = ? AND updated_at < ? AND pruned = 0 AND {} AND {} ORDER BY updated_at LIMIT ? + 1",
      kAtRestCondition, kNoLiveKey);
  std::vector<FiledLog> logs;
  for (const List& row :
       session.rows(select, {name_space, time_column(before), time_column(session.now), limit_column(limit)}))
    logs.push_back({std::string{row[0].as_string()}, row[1].as_int()});
  const Pruned pruned{std::min(logs.size(), limit), logs.size() > limit};
  prune_logs(session, std::span{logs}.first(pruned.trees));
  return pruned;
}

std::vector<std::string> forget(const Session& session, const std::string& name_space, Time before,
                                std::span<const OldTree> trees) {
  const ChosenTrees chosen = choose_rested(session, name_space, before, trees);
  Rivals rivals{session, name_space, chosen};
  std::vector<std::string> deleted;
  std::vector<FiledLog> to_prune;
  for (const auto& [id, tree] : chosen) {
    if (!rivals.need(tree)) {
      delete_tree(session, tree.log);
      deleted.push_back(id);
    } else if (!tree.is_pruned) {
      to_prune.push_back(tree.log);
    }
  }
  prune_logs(session, to_prune);
  return deleted;
}

}  // namespace ebb::ledger::sqlite
