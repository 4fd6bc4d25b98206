#include <algorithm>

#include <fmt/format.h>

#include "ledger/stores/sqlite_file.hpp"
#include "ledger/stores/sqlite_session.hpp"

namespace ebb::ledger::sqlite {
namespace {

constexpr std::int64_t kResourcesInASegment = 4096;

Value owner_after(const Write& write) { return write.release ? Value{} : Value{write.owner}; }

void insert_head(const Session& session, const Write& write) {
  const Origin& origin = *write.origin;
  const Summary& summary = write.summary.value();
  session.run(
      "INSERT INTO trees (id, namespace, name, kind, created_at, trace_id, status, attention, reason, "
      "due_at, "
      "needs, owner, updated_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {write.tree, origin.name_space, origin.name, static_cast<std::int64_t>(origin.kind),
       time_column(origin.created_at), origin.trace_id, static_cast<std::int64_t>(summary.status),
       summary.attention, summary.reason, time_column(summary.due_at), names_column(summary.needs),
       owner_after(write), time_column(session.now)});
}

void update_head(const Session& session, const Write& write) {
  const Summary& summary = *write.summary;
  session.run(
      "UPDATE trees SET status = ?, attention = ?, reason = ?, due_at = ?, needs = ?, owner = ?, updated_at "
      "= ? "
      "WHERE id = ?",
      {static_cast<std::int64_t>(summary.status), summary.attention, summary.reason,
       time_column(summary.due_at), names_column(summary.needs), owner_after(write), time_column(session.now),
       write.tree});
}

void flag_late_news(const Session& session, const std::string& tree) {
  session.run("UPDATE trees SET attention = attention | ?, due_at = ?, needs = NULL WHERE id = ?",
              {kLateNews, time_column(session.now), tree});
}

// Users' keys come in no order, so one index of them all would cost each tree a page of its own to read, log
// and write. They are appended instead, and sorted a segment at a time; a search probes every segment.
void index_resource(const Session& session, const std::string& tree, const ResourceKey& resource) {
  session.run("INSERT INTO recent_resources VALUES (?, ?, ?)", {resource.type, resource.id, tree});
  if (session.database.last_insert_rowid() < kResourcesInASegment) return;
  const Value segment = session.rows("SELECT coalesce(max(segment), 0) + 1 FROM resources")[0][0];
  session.run("INSERT OR IGNORE INTO resources SELECT ?, * FROM recent_resources ORDER BY type, key, tree",
              {segment});
  session.run("DELETE FROM recent_resources");
}

void append_entry(const Session& session, const EncodedWrite& encoded) {
  const Write& write = *encoded.write;
  if (write.compact) session.run("DELETE FROM entries WHERE tree = ? AND payloads IS NULL", {write.tree});
  session.run("INSERT INTO entries VALUES (?, ?, ?, ?, ?)",
              {write.tree, write.entry.sequence, write.id, encoded.records, encoded.payloads});
  for (const ResourceKey& resource : write.resources) index_resource(session, write.tree, resource);
}

void set_owner(const Session& session, const std::string& tree, const std::string& owner) {
  session.run("UPDATE trees SET owner = ? WHERE id = ?", {owner, tree});
}

}  // namespace

void remove_owner(const Session& session, const std::string& owner) {
  session.run("DELETE FROM owners WHERE id = ?", {owner});
  session.run(
      "UPDATE trees SET owner = NULL, attention = attention | ?, due_at = ?, needs = NULL WHERE owner = ?",
      {kOwnerLost, time_column(session.now), owner});
}

WriteResult write(const Session& session, const EncodedWrite& encoded) {
  const Write& write = *encoded.write;
  const std::vector<List> found = session.rows(
      "SELECT owner IS ?2, news > ?3, (SELECT sequence = ?4 AND write_id = ?5 FROM entries "
      "  WHERE tree = ?1 AND sequence >= ?4 ORDER BY sequence LIMIT 1) FROM trees WHERE id = ?1",
      {write.tree, write.owner, write.news_read, write.entry.sequence, write.id});
  if (found.empty()) {
    if (!write.origin || !has_owner(session, write.owner)) return WriteResult::Fenced;
    insert_head(session, write);
  } else {
    const bool is_owner = found[0][0] == 1;
    const bool has_unread_news = found[0][1] == 1;
    const Value& is_repeat = found[0][2];  // null while the log has not reached this sequence
    if (!is_repeat.is_null()) return is_repeat == 1 ? WriteResult::Done : WriteResult::Fenced;
    if (!is_owner) return WriteResult::Fenced;
    if (write.summary) update_head(session, write);
    if (write.summary && has_unread_news) flag_late_news(session, write.tree);
  }
  append_entry(session, encoded);
  return WriteResult::Done;
}

void post_news(const Session& session, const std::string& tree, const News& news) {
  session.run("INSERT INTO news SELECT id, news + 1, ?, ? FROM trees WHERE id = ?",
              {value_column(news.record), value_column(news.payloads), tree});
  session.run("UPDATE trees SET news = news + 1 WHERE id = ?", {tree});
  flag_late_news(session, tree);
}

ClaimResult claim(const Session& session, const std::string& owner, const std::string& tree) {
  const auto holders = session.texts("SELECT coalesce(owner, '') FROM trees WHERE id = ?", {tree});
  if (holders.empty()) return ClaimResult::Missing;
  if (!has_owner(session, owner)) return ClaimResult::Busy;
  const std::string& holder = holders.front();
  if (holder == owner) return ClaimResult::Claimed;
  if (!holder.empty()) {
    if (std::ranges::count(lapsed_owners(session), holder) == 0) return ClaimResult::Busy;
    remove_owner(session, holder);
  }
  set_owner(session, tree, owner);
  return ClaimResult::Claimed;
}

std::vector<std::string> claim_due(const Session& session, const std::string& owner, const DueQuery& query) {
  if (!has_owner(session, owner)) return {};
  for (const std::string& lapsed : lapsed_owners(session)) {
    if (lapsed != owner) remove_owner(session, lapsed);
  }
  std::vector<std::string> trees = due_trees(session, query);
  for (const std::string& tree : trees) set_owner(session, tree, owner);
  return trees;
}

void give_up(const Session& session, const std::string& owner, const std::string& tree,
             const Summary& summary) {
  const std::vector<List> held =
      session.rows("SELECT attention & ? FROM trees WHERE id = ? AND owner = ?", {kLateNews, tree, owner});
  if (held.empty()) return;
  session.run(
      "UPDATE trees SET attention = ?, reason = ?, due_at = ?, needs = ?, owner = NULL, updated_at = ? "
      "WHERE id = ?",
      {summary.attention, summary.reason, time_column(summary.due_at), names_column(summary.needs),
       time_column(session.now), tree});
  if (held[0][0] != 0 && !(summary.attention & kUnreadable)) flag_late_news(session, tree);
}

Pruned prune(const Session& session, const std::string& name_space, Time before, std::size_t limit) {
  const std::vector<std::string> trees = session.texts(
      fmt::format(
          "SELECT id FROM trees INDEXED BY trees_at_rest WHERE namespace = ? AND updated_at < ? AND {} "
          "ORDER BY updated_at LIMIT ? + 1",
          kSqliteAtRest),
      {name_space, time_column(before), limit_column(limit)});
  const Pruned pruned{std::min(trees.size(), limit), trees.size() > limit};
  for (const std::string& tree : std::span{trees}.first(pruned.trees)) {
    session.run("UPDATE entries SET payloads = NULL WHERE tree = ? AND payloads IS NOT NULL", {tree});
    session.run("UPDATE news SET payloads = NULL WHERE tree = ?", {tree});
    session.run("UPDATE trees SET pruned = 1 WHERE id = ?", {tree});
  }
  return pruned;
}

}  // namespace ebb::ledger::sqlite
