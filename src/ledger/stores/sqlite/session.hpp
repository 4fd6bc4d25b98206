// One transaction on the ledger's SQLite file, and what can be read and changed in it.
//
// The functions here follow the methods of Store that have their names.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "db/sqlite.hpp"
#include "ledger/stores/rows.hpp"
#include "ledger/stores/sqlite/owner_locks.hpp"
#include "ledger/stores/store.hpp"

namespace ebb::ledger::sqlite {

class UnfiledTrees;

/// A statement's parameter. It refers to text without copying it.
class Parameter {
 public:
  Parameter(std::int64_t number) : content_{number} {}
  Parameter(const std::string& text) : content_{std::string_view{text}} {}
  Parameter(const Value& value) : content_{&value} {}

  void bind(db::SqliteStatement& statement, int index) const;

 private:
  std::variant<std::int64_t, std::string_view, const Value*> content_;
};

struct Session {
  db::Sqlite& database;
  const OwnerLocks& locks;
  /// Read once the transaction had begun.
  Time now;
  /// Older than kFormatVersion only in a read, and in the upgrade.
  std::int64_t format;

  void run(std::string_view sql, std::initializer_list<Parameter> parameters = {}) const;
  std::vector<List> rows(std::string_view sql, std::initializer_list<Parameter> parameters = {}) const;
  /// The first column of the first row. Throws kStoreCorrupt if there is none.
  std::int64_t number(std::string_view sql, std::initializer_list<Parameter> parameters = {}) const;
  /// The first column of each row.
  std::vector<std::string> texts(std::string_view sql,
                                 std::initializer_list<Parameter> parameters = {}) const;
};

// reads.cpp
bool has_owner(const Session& session, const std::string& owner);
std::vector<std::string> lapsed_owners(const Session& session);
std::size_t count_workers(const Session& session, const std::optional<std::string>& name_space,
                          std::int64_t format);
std::set<std::string> served_journals(const Session& session, const std::string& name_space);
std::vector<std::string> owned_by(const Session& session, const std::string& owner);
/// The trees that claim_due() would take, were no owner lapsed.
std::vector<std::string> due_trees(const Session& session, const DueQuery& query);
std::vector<std::string> due_queues(const Session& session, const std::string& name_space);
/// True if a lease was granted, or an unowned tree's due time was set, in what is now the future.
bool has_clock_stepped_back(const Session& session);
std::optional<StoredTree> load_from(const Session& session, const std::string& tree, std::int64_t sequence);
std::vector<Head> list(const Session& session, const ListQuery& query);
std::optional<KeyBinding> find_key(const Session& session, const std::string& key);

// changes.cpp. All but the first three need every tree to be filed.
/// Brings the ledger from `format` to kFormatVersion, unless it has live owners. Returns how many.
std::size_t upgrade_if_alone(const Session& session, UnfiledTrees& unfiled, std::int64_t format);
WriteResult write(const Session& session, UnfiledTrees& unfiled, const EncodedWrite& encoded);
bool bind_key(const Session& session, const std::string& key, const KeyBinding& binding,
              const std::string& replaced);
void remove_owner(const Session& session, const std::string& owner);
void post_news(const Session& session, const std::string& tree, const News& news);
ClaimResult claim(const Session& session, const std::string& owner, const std::string& tree);
std::vector<std::string> claim_due(const Session& session, const std::string& owner, const DueQuery& query);
void give_up(const Session& session, const std::string& owner, const std::string& tree,
             const Summary& summary);

// expiry.cpp. They need every tree to be filed.
Pruned prune(const Session& session, const std::string& name_space, Time before, std::size_t limit);
std::vector<std::string> forget(const Session& session, const std::string& name_space, Time before,
                                std::span<const OldTree> trees);

}  // namespace ebb::ledger::sqlite
