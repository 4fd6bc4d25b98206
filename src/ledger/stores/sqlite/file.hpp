// The ledger's SQLite file: recognising one, setting one up, and keeping its write-ahead log short.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "db/sqlite.hpp"

namespace ebb::ledger {

/// The condition of the index `trees_at_rest`, which a query must repeat to use it.
inline constexpr std::string_view kSqliteAtRest =
    "pruned = 0 AND owner IS NULL AND due_at IS NULL AND attention = 0 AND status IN (1, 3)";

/// The one connection through which a store writes.
class LedgerFile {
 public:
  /// Throws kStoreMissing or kStoreFormat before it has changed anything.
  LedgerFile(const std::string& path, bool create);
  LedgerFile(const LedgerFile&) = delete;
  LedgerFile& operator=(const LedgerFile&) = delete;

  db::Sqlite& database() { return *database_; }
  /// As Sqlite::transaction().
  void transaction(const std::function<void()>& body);
  /// Absolute and without symbolic links, so that every process means the same file by it.
  const std::string& real_path() const { return real_path_; }

 private:
  bool holds_ledger();
  void set_up();
  void checkpoint_if_long(int log_pages);

  std::string path_;
  std::string real_path_;
  std::unique_ptr<db::Sqlite> database_;
  bool gathers_log_ = false;
  std::string log_buffer_;
  int pages_at_last_restart_try_ = 0;
};

}  // namespace ebb::ledger
