#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "ledger/stores/sqlite/unfiled.hpp"

namespace ebb::ledger::sqlite {
namespace {

Head with_lost_owner(Head head, const std::vector<std::string>& lapsed) {
  if (std::ranges::count(lapsed, head.owner) > 0) head.summary.attention |= kOwnerLost;
  return head;
}

/// Nobody can tell whose it is, so it wants attention in every namespace.
bool has_lost_its_namespace(const Head& head) {
  return head.origin.name_space.empty() && (head.summary.attention & kUnreadable) != 0;
}

UnfiledTrees read_unfiled(const Session& session, const Value& only = {}) {
  UnfiledTrees unfiled;
  unfiled.catch_up(session, only);
  return unfiled;
}

std::optional<UnfiledTrees::Tree> find_tree(const Session& session, const std::string& id) {
  const std::string select_head = fmt::format(
      "SELECT {}, CAST(last_entry AS integer) FROM trees WHERE id = ?", head_columns(session.format));
  const std::vector<List> filed = session.rows(select_head, {id});
  if (!filed.empty())
    return UnfiledTrees::Tree{head_from_row(filed[0]), {filed[0][kHeadColumnCount].as_int()}};
  UnfiledTrees unfiled = read_unfiled(session, id);
  const UnfiledTrees::Tree* tree = unfiled.find(id);
  return tree ? std::optional{*tree} : std::nullopt;
}

/// One page of a listing, merged from the unfiled trees and from ranges of indexes that are each in the order
/// of ids.
class Page {
 public:
  Page(const Session& session, const ListQuery& query)
      : session_{session},
        query_{query},
        lapsed_{lapsed_owners(session)},
        lapsed_names_{names_column(lapsed_)} {
    if (!query.after.empty()) (query.oldest_first ? above_ : below_) = query.after;
  }

  std::vector<Head> read() && {
    add_unfiled();
    if (query_.resource) {
      add_by_resource(*query_.resource);
    } else if (query_.attention) {
      add("trees INDEXED BY trees_wanting_attention WHERE attention != 0", "id");
      for (const std::string& owner : lapsed_)
        add("trees INDEXED BY trees_owned WHERE owner = ?8", "id", owner);
    } else if (query_.name_space || query_.status) {
      add_by_status();
    } else {
      add("trees WHERE true", "id");
    }
    std::vector<Head> heads;
    heads.reserve(heads_.size());
    for (auto& [id, head] : heads_) heads.push_back(std::move(head));
    if (!query_.oldest_first) std::ranges::reverse(heads);
    return heads;
  }

 private:
  void add_unfiled() {
    const UnfiledTrees unfiled = read_unfiled(session_);
    for (const auto& [id, tree] : unfiled.trees()) {
      if (id <= above_ || id >= below_) continue;
      const auto is_asked_for = [&](const ResourceKey& named) { return query_.asks_for(named); };
      if (query_.resource && std::ranges::none_of(tree.resources, is_asked_for)) continue;
      Head head = with_lost_owner(tree.head, lapsed_);
      if (query_.admits(head) || (query_.attention && has_lost_its_namespace(head)))
        heads_.emplace(id, std::move(head));
    }
    trim();
  }

  void add_by_resource(const ResourceKey& resource) {
    std::vector<std::int64_t> segments = segments_up_to(session_, INT64_MAX);
    if (!query_.oldest_first) std::ranges::reverse(segments);
    for (const std::int64_t segment : segments) {
      for (const std::string& type : resource.type.empty() ? types_in(segment) : std::vector{resource.type}) {
        add("resources CROSS JOIN trees ON id = tree WHERE type = ?8 AND key = ?9 AND segment = ?10", "tree",
            type, resource.id, segment);
      }
    }
  }

  /// Skips from each to the next in the index, without reading the resources between.
  std::vector<std::string> types_in(std::int64_t segment) const {
    return session_.texts(
        "WITH RECURSIVE found (each_type) AS (SELECT min(type) FROM resources WHERE segment = ?1 UNION ALL "
        "  SELECT (SELECT min(type) FROM resources WHERE segment = ?1 AND type > each_type) FROM found "
        "  WHERE each_type IS NOT NULL) "
        "SELECT each_type FROM found WHERE each_type IS NOT NULL",
        {segment});
  }

  void add_by_status() {
    for (const std::string& name_space :
         query_.name_space ? std::vector{*query_.name_space} : name_spaces()) {
      for (const ScopeStatus status :
           {ScopeStatus::Open, ScopeStatus::Closed, ScopeStatus::RollingBack, ScopeStatus::Completed}) {
        if (query_.status.value_or(status) != status) continue;
        add("trees INDEXED BY trees_by_status WHERE namespace = ?8 AND status = ?9", "id", name_space,
            static_cast<int>(status));
      }
    }
  }

  /// Skips from each to the next in the index, without reading the trees between.
  std::vector<std::string> name_spaces() const {
    return session_.texts(
        "WITH RECURSIVE found (name_space) AS (SELECT min(namespace) FROM trees UNION ALL "
        "  SELECT (SELECT min(namespace) FROM trees WHERE namespace > name_space) FROM found "
        "  WHERE name_space IS NOT NULL) "
        "SELECT name_space FROM found WHERE name_space IS NOT NULL");
  }

  /// `range` is a FROM clause with its WHERE, whose own parameters are ?8 to ?10. The last is also selected,
  /// so that it can be bound where the range has no use for it.
  void add(std::string_view range, std::string_view id_column, const Value& first = {},
           const Value& second = {}, const Value& third = {}) {
    const std::string sql = fmt::format(
        "SELECT {columns}, ?10 FROM {range} AND {id} > ?1 AND {id} < ?2 "
        "AND (?3 IS NULL OR namespace = ?3 OR (?5 AND namespace = '' AND attention & {unreadable})) "
        "AND (?4 IS NULL OR status = ?4) "
        "AND (NOT ?5 OR attention != 0 OR owner IN (SELECT value FROM json_each(?6))) "
        "ORDER BY {id} {direction} LIMIT ?7",
        fmt::arg("columns", head_columns(session_.format)), fmt::arg("range", range),
        fmt::arg("id", id_column), fmt::arg("unreadable", kUnreadable),
        fmt::arg("direction", query_.oldest_first ? "ASC" : "DESC"));
    const Value name_space = query_.name_space ? Value{*query_.name_space} : Value{};
    const Value status = query_.status ? Value{static_cast<int>(*query_.status)} : Value{};
    for (const List& row :
         session_.rows(sql, {above_, below_, name_space, status, query_.attention, lapsed_names_,
                             limit_column(query_.limit), first, second, third})) {
      Head head = with_lost_owner(head_from_row(row), lapsed_);
      heads_.emplace(std::string{head.id}, std::move(head));
    }
    trim();
  }

  /// Once the page is full, a later range can only add what lies before its last id.
  void trim() {
    const auto last = [&] { return query_.oldest_first ? std::prev(heads_.end()) : heads_.begin(); };
    while (heads_.size() > query_.limit) heads_.erase(last());
    if (!heads_.empty() && heads_.size() == query_.limit)
      (query_.oldest_first ? below_ : above_) = last()->first;
  }

  const Session& session_;
  const ListQuery& query_;
  std::vector<std::string> lapsed_;
  Value lapsed_names_;
  std::string above_;
  std::string below_ = "\xff";  // after all UTF-8
  std::map<std::string, Head> heads_;
};

}  // namespace

bool has_owner(const Session& session, const std::string& owner) {
  return !session.rows("SELECT 1 FROM owners WHERE id = ?", {owner}).empty();
}

std::vector<std::string> lapsed_owners(const Session& session) {
  std::vector<std::string> lapsed;
  for (const List& row :
       session.rows("SELECT CAST(id AS text), expires_at <= ?, CAST(lock_inode AS integer), "
                    "CAST(lock_offset AS integer) FROM owners",
                    {time_column(session.now)})) {
    if (row[1] == 1 || session.locks.is_abandoned({row[2].as_int(), row[3].as_int()})) {
      lapsed.emplace_back(row[0].as_string());
    }
  }
  return lapsed;
}

std::size_t count_workers(const Session& session, const std::optional<std::string>& name_space,
                          std::int64_t format) {
  const std::vector<std::string> lapsed = lapsed_owners(session);
  const std::vector<std::string> owners =
      format < 2
          ? session.texts("SELECT id FROM owners", {})
          : session.texts("SELECT id FROM owners WHERE runs_worker AND namespace = coalesce(?, namespace)",
                          {name_space ? Value{*name_space} : Value{}});
  return std::ranges::count_if(
      owners, [&](const std::string& owner) { return std::ranges::count(lapsed, owner) == 0; });
}

std::set<std::string> served_journals(const Session& session, const std::string& name_space) {
  const std::vector<std::string> journals = session.texts(
      "SELECT served.value FROM owners, json_each(journals) AS served "
      "WHERE namespace = ? AND owners.id NOT IN (SELECT value FROM json_each(?))",
      {name_space, names_column(lapsed_owners(session))});
  return {journals.begin(), journals.end()};
}

std::vector<std::string> owned_by(const Session& session, const std::string& owner) {
  std::vector<std::string> owned = session.texts("SELECT id FROM trees WHERE owner = ?", {owner});
  const UnfiledTrees unfiled = read_unfiled(session);
  for (const auto& [id, tree] : unfiled.trees()) {
    if (tree.head.owner == owner) owned.push_back(id);
  }
  std::ranges::sort(owned);
  return owned;
}

std::vector<std::string> due_trees(const Session& session, const DueQuery& query) {
  // Damaged needs count as none: json_each() would fail on them, and hide every other tree.
  return session.texts(
      fmt::format("SELECT id FROM trees INDEXED BY trees_due "
                  "WHERE namespace = ? AND queue = ? AND owner IS NULL AND due_at <= ? "
                  "AND NOT EXISTS (SELECT 1 FROM json_each(iif(json_valid(needs), needs, NULL)) "
                  "  WHERE value NOT IN (SELECT value FROM json_each(?))) "
                  "ORDER BY due_at {0}, id {0} LIMIT ?",
                  query.latest_first ? "DESC" : "ASC"),
      {query.name_space, query.queue, time_column(session.now), names_column(query.handlers),
       limit_column(query.limit)});
}

std::vector<std::string> due_queues(const Session& session, const std::string& name_space) {
  std::vector<std::string> due;
  for (std::string queue;;) {
    const std::vector<List> first_of_next = session.rows(
        "SELECT CAST(queue AS text), due_at <= ? FROM trees INDEXED BY trees_due "
        "WHERE namespace = ? AND queue > ? AND queue < x'' AND owner IS NULL AND due_at IS NOT NULL "
        "ORDER BY queue, due_at LIMIT 1",  // a damaged queue may be a blob, which sorts after all text
        {time_column(session.now), name_space, queue});
    if (first_of_next.empty()) return due;
    queue = first_of_next[0][0].as_string();
    if (first_of_next[0][1] == 1) due.push_back(queue);
  }
}

bool has_clock_stepped_back(const Session& session) {
  return session.number(
             "SELECT EXISTS (SELECT 1 FROM owners WHERE expires_at - lease > ?1) OR EXISTS ("
             "  SELECT 1 FROM trees INDEXED BY trees_due_since "
             "  WHERE owner IS NULL AND due_at IS NOT NULL AND due_since > ?1)",
             {time_column(session.now + kClockTolerance)}) == 1;
}

std::optional<StoredTree> load_from(const Session& session, const std::string& tree, std::int64_t sequence) {
  const std::optional<UnfiledTrees::Tree> found = find_tree(session, tree);
  if (!found) return std::nullopt;
  return tree_from_rows(
      with_lost_owner(found->head, lapsed_owners(session)),
      read_log(session, tree, found->end.position, sequence),
      session.rows("SELECT record, payloads FROM news WHERE tree = ? ORDER BY position", {tree}));
}

std::optional<KeyBinding> find_key(const Session& session, const std::string& key) {
  return binding_from_rows(session.rows(
      "SELECT CAST(tree AS text), CAST(inputs AS text), CAST(lifetime AS integer) FROM keys WHERE key = ?",
      {key}));
}

std::vector<Head> list(const Session& session, const ListQuery& query) { return Page{session, query}.read(); }

}  // namespace ebb::ledger::sqlite
