#include "ledger/stores/sqlite/unfiled.hpp"

#include <algorithm>

#include "ebb/error.hpp"
#include "value/encoding.hpp"
#include "value/text.hpp"

namespace ebb::ledger::sqlite {
namespace {

/// What a note of format 1 has. Later columns follow these.
constexpr std::size_t kFewestColumnsInANote = 14;

/// A list of the head's columns but its id, or null if they are unchanged; then each new resource's type and
/// id.
Value note_column(const Head& head, const Write& write) {
  if (!write.summary && write.resources.empty()) return {};
  ValueEncoder note;
  note.open_list(1 + 2 * write.resources.size());
  note.put(write.summary ? Value{row_without_id(head)} : Value{});
  for (const ResourceKey& resource : write.resources) {
    note.put_string(resource.type);
    note.put_string(resource.id);
  }
  return Value::bytes(note.bytes());
}

void read_note(const Value& column, UnfiledTrees::Tree& tree) {
  const Value decoded = decode_value(column.as_bytes());
  const List& note = decoded.as_list();
  if (note.size() % 2 == 0 || (!note[0].is_null() && note[0].as_list().size() < kFewestColumnsInANote))
    throw Error{kStoreCorrupt, "it has an unknown shape"};
  if (!note[0].is_null()) {
    List row = note[0].as_list();
    while (row.size() < kHeadColumnCount) row.push_back(nullptr);
    Head head = head_from_row(row);
    head.id = tree.head.id;
    tree.head = std::move(head);
  }
  for (std::size_t at = 1; at < note.size(); at += 2)
    tree.resources.push_back({std::string{note[at].as_string()}, std::string{note[at + 1].as_string()}});
}

void insert_head(const Session& session, const Head& head, std::int64_t last_entry) {
  const auto& [origin, summary] = std::tie(head.origin, head.summary);
  session.run(
      "INSERT INTO trees (id, namespace, name, kind, created_at, trace_id, status, attention, reason, "
      "  due_at, needs, owner, updated_at, last_entry, queue, due_since, journal) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?)",
      {head.id, origin.name_space, origin.name, static_cast<std::int64_t>(origin.kind),
       time_column(origin.created_at), origin.trace_id, static_cast<std::int64_t>(summary.status),
       summary.attention, summary.reason, time_column(summary.due_at), names_column(summary.needs),
       head.owner, time_column(head.updated_at), last_entry, summary.queue, time_column(summary.due_since),
       summary.journal});
}

}  // namespace

void UnfiledTrees::catch_up(const Session& session, const Value& only) {
  const std::int64_t filed = session.number("SELECT position FROM filed");
  if (filed != filed_) {
    trees_.clear();
    seen_ = filed_ = filed;
  }
  for (const List& row : session.rows("SELECT position, tree, CAST(sequence AS integer), note FROM entries "
                                      "WHERE position > ?1 AND (?2 IS NULL OR tree = ?2) ORDER BY position",
                                      {seen_, only})) {
    seen_ = row[0].as_int();
    const std::string id = to_text(row[1]);
    const bool is_first = !trees_.contains(id);
    if (is_first && session.number("SELECT count(*) FROM trees WHERE id = ?", {id}) > 0) continue;
    Tree& tree = trees_.try_emplace(id, Tree{{id}}).first->second;
    tree.end = {seen_, row[2].as_int()};
    try {
      if (is_first && tree.end.sequence != 1) throw Error{kStoreCorrupt, "its first entry is missing"};
      if (is_first || !row[3].is_null()) read_note(row[3], tree);
    } catch (const Error& error) {
      mark_damaged(tree.head, error);
    }
  }
}

UnfiledTrees::Tree* UnfiledTrees::find(const std::string& id) {
  const auto found = trees_.find(id);
  return found == trees_.end() ? nullptr : &found->second;
}

void UnfiledTrees::append(const Session& session, const EncodedWrite& encoded) {
  const Write& write = *encoded.write;
  Tree& tree = trees_[write.tree];
  Head& head = tree.head;
  if (write.origin) head = {.id = write.tree, .origin = *write.origin, .owner = write.owner};
  if (write.summary) {
    head.summary = *write.summary;
    head.updated_at = session.now;
  }
  if (write.release) head.owner.clear();
  tree.resources.insert(tree.resources.end(), write.resources.begin(), write.resources.end());

  insert_entry(session, encoded, ++seen_, tree.end.position, note_column(head, write));
  tree.end = {seen_, write.entry.sequence};
  if (head.summary.attention != 0 || head.summary.due_at) file(session);
}

void UnfiledTrees::file(const Session& session) {
  if (seen_ == filed_) return;
  // In the order of ids, each goes at the end of every index.
  std::vector<const Tree*> in_order;
  in_order.reserve(trees_.size());
  for (const auto& [id, tree] : trees_) in_order.push_back(&tree);
  std::ranges::sort(in_order, {}, [](const Tree* tree) -> const std::string& { return tree->head.id; });

  for (const Tree* tree : in_order) {
    insert_head(session, tree->head, tree->end.position);
    index_resources(session, tree->head.id, tree->resources, seen_);
  }
  session.run("UPDATE filed SET position = ?", {seen_});
  filed_ = seen_;
  trees_.clear();
}

}  // namespace ebb::ledger::sqlite
