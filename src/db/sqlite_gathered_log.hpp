// SQLite writes its log with two system calls for each page. This makes it one for a whole commit.
#pragma once

#include <cstdint>
#include <string>

#include <sqlite3.h>

#include "db/sqlite.hpp"

namespace ebb::db {

/// While it lives, what the database appends to its write-ahead log is held back until SQLite syncs the log
/// or looks at it. What is left at the end belongs to a commit that failed, and is dropped.
///
/// Make it inside a transaction, just before COMMIT. The connection must have synchronous=FULL: only then
/// does a sync come before other connections are told of the commit.
class GatheredLog : private sqlite3_io_methods {
 public:
  /// False unless the database has a log, and a sync is each commit's last write to it.
  static bool suits(Sqlite& database);

  /// `buffer` is scratch space, which the caller may keep for the next commit.
  GatheredLog(Sqlite& database, std::string& buffer);
  GatheredLog(const GatheredLog&) = delete;
  GatheredLog& operator=(const GatheredLog&) = delete;
  ~GatheredLog();

 private:
  static GatheredLog& of(sqlite3_file* file);
  template <auto Method, class... Arguments>
  static int after_flush(sqlite3_file* file, Arguments... arguments);
  static int write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) noexcept;
  int flush();

  sqlite3_file* file_ = nullptr;
  const sqlite3_io_methods* direct_ = nullptr;
  std::string& held_;
  std::int64_t held_at_ = 0;
};

}  // namespace ebb::db
