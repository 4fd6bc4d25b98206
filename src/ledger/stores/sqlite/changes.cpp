#include <algorithm>

#include "ledger/stores/sqlite/schema.hpp"
#include "ledger/stores/sqlite/unfiled.hpp"

namespace ebb::ledger::sqlite {
namespace {

void update_head(const Session& session, const Write& write, std::int64_t last_entry) {
  if (!write.summary)
    return session.run("UPDATE trees SET last_entry = ? WHERE id = ?", {last_entry, write.tree});
  const Summary& summary = *write.summary;
  session.run(
      "UPDATE trees SET status = ?, attention = ?, reason = ?, due_at = ?, needs = ?, owner = ?, "
      "  updated_at = ?, last_entry = ?, queue = ?, due_since = ?, journal = ? WHERE id = ?",
      {static_cast<std::int64_t>(summary.status), summary.attention, summary.reason,
       time_column(summary.due_at), names_column(summary.needs), write.release ? Value{} : Value{write.owner},
       time_column(session.now), last_entry, summary.queue, time_column(summary.due_since), summary.journal,
       write.tree});
}

void flag_late_news(const Session& session, const std::string& tree) {
  session.run(
      "UPDATE trees SET attention = attention | ?1, due_at = ?2, due_since = ?2, queue = '', "
      "  needs = NULL WHERE id = ?3",
      {kLateNews, time_column(session.now), tree});
}

/// Nothing if the write is to be applied.
std::optional<WriteResult> refusal_or_repeat(const Session& session, const Write& write, const LogEnd& end,
                                             bool is_owner) {
  if (write.entry.sequence <= end.sequence)
    return has_entry_of(session, write, end.position) ? WriteResult::Done : WriteResult::Fenced;
  return is_owner ? std::nullopt : std::optional{WriteResult::Fenced};
}

WriteResult write_to_filed_tree(const Session& session, UnfiledTrees& unfiled, const EncodedWrite& encoded) {
  const Write& write = *encoded.write;
  const std::vector<List> found = session.rows(
      "SELECT owner IS ?2, news > ?3, CAST(last_entry AS integer), CAST(coalesce(sequence, 0) AS integer) "
      "FROM trees LEFT JOIN entries ON position = last_entry WHERE id = ?1",
      {write.tree, write.owner, write.news_read});
  if (found.empty()) return WriteResult::Fenced;
  const bool is_owner = found[0][0] == 1;
  const bool has_unread_news = found[0][1] == 1;
  const LogEnd end{found[0][2].as_int(), found[0][3].as_int()};
  if (const auto result = refusal_or_repeat(session, write, end, is_owner)) return *result;

  const std::int64_t position = unfiled.next_position();
  insert_entry(session, encoded, position, end.position);
  index_resources(session, write.tree, write.resources, position);
  if (write.compact) compact_log(session, write.tree, position);
  update_head(session, write, position);
  if (write.summary && has_unread_news) flag_late_news(session, write.tree);
  return WriteResult::Done;
}

bool may_create(const Session& session, const Write& write) {
  return write.origin && session.number(
                             "SELECT count(*) FROM owners WHERE id = ? "
                             "AND NOT EXISTS (SELECT 1 FROM trees WHERE id = ?)",
                             {write.owner, write.tree}) == 1;
}

void set_owner(const Session& session, const std::string& tree, const std::string& owner) {
  session.run("UPDATE trees SET owner = ? WHERE id = ?", {owner, tree});
}

void restart_future_leases(const Session& session) {
  session.run("UPDATE owners SET expires_at = ? + lease WHERE expires_at - lease > ?",
              {time_column(session.now), time_column(session.now + kClockTolerance)});
}

void hasten_future_trees(const Session& session) {
  session.run(
      "UPDATE trees INDEXED BY trees_due_since SET due_at = ?1, due_since = ?1 "
      "WHERE owner IS NULL AND due_at IS NOT NULL AND due_since > ?2",
      {time_column(session.now), time_column(session.now + kClockTolerance)});
}

}  // namespace

std::size_t upgrade_if_alone(const Session& session, UnfiledTrees& unfiled, std::int64_t format) {
  const std::vector<std::string> lapsed = lapsed_owners(session);
  const std::size_t live = session.texts("SELECT id FROM owners").size() - lapsed.size();
  if (live > 0) return live;
  extend_sqlite_schema(session.database, format);
  unfiled.file(session);  // or an older process would go by its own memory of who owns these
  for (const std::string& owner : lapsed) remove_owner(session, owner);
  return 0;
}

void remove_owner(const Session& session, const std::string& owner) {
  session.run("DELETE FROM owners WHERE id = ?", {owner});
  session.run(
      "UPDATE trees SET owner = NULL, attention = attention | ?1, due_at = ?2, due_since = ?2, "
      "  queue = '', needs = NULL WHERE owner = ?3",
      {kOwnerLost, time_column(session.now), owner});
}

WriteResult write(const Session& session, UnfiledTrees& unfiled, const EncodedWrite& encoded) {
  const Write& write = *encoded.write;
  if (write.compact) unfiled.file(session);
  if (const UnfiledTrees::Tree* tree = unfiled.find(write.tree)) {
    const bool is_owner = tree->head.owner == write.owner;
    if (const auto result = refusal_or_repeat(session, write, tree->end, is_owner)) return *result;
  } else if (!may_create(session, write)) {
    return write_to_filed_tree(session, unfiled, encoded);
  }
  unfiled.append(session, encoded);
  return WriteResult::Done;
}

bool bind_key(const Session& session, const std::string& key, const KeyBinding& binding,
              const std::string& replaced) {
  const std::optional<KeyBinding> bound = find_key(session, key);
  if (bound && bound->tree != replaced && bound->tree != binding.tree) return false;
  session.run("INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?)",
              {key, binding.tree, binding.inputs, binding.lifetime.count()});
  return true;
}

void post_news(const Session& session, const std::string& tree, const News& news) {
  const CheckedColumns columns = to_columns(tree, news);
  session.run("INSERT INTO news SELECT id, news + 1, ?, ? FROM trees WHERE id = ?",
              {columns.records, columns.payloads, tree});
  session.run("UPDATE trees SET news = news + 1 WHERE id = ?", {tree});
  flag_late_news(session, tree);
}

ClaimResult claim(const Session& session, const std::string& owner, const std::string& tree) {
  const auto holders = session.texts("SELECT coalesce(owner, '') FROM trees WHERE id = ?", {tree});
  if (holders.empty()) return ClaimResult::Missing;
  if (!has_owner(session, owner)) return ClaimResult::Busy;
  restart_future_leases(session);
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
  if (query.queue.empty()) {
    restart_future_leases(session);
    hasten_future_trees(session);
  }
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
      "UPDATE trees SET attention = ?, reason = ?, due_at = ?, needs = ?, owner = NULL, updated_at = ?, "
      "  queue = ?, due_since = ? WHERE id = ?",
      {summary.attention, summary.reason, time_column(summary.due_at), names_column(summary.needs),
       time_column(session.now), summary.queue, time_column(summary.due_since), tree});
  if (held[0][0] != 0 && !(summary.attention & kUnreadable)) flag_late_news(session, tree);
}

}  // namespace ebb::ledger::sqlite
