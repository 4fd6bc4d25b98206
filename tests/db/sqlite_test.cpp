#include "db/sqlite.hpp"

#include <filesystem>
#include <fstream>
#include <optional>
#include <thread>

#include <gmock/gmock.h>

#include "db/sqlite_gathered_log.hpp"
#include "tests/support/errors.hpp"
#include "value/random.hpp"

namespace ebb::db {
namespace {

using ebb::testing::error_of;
using ::testing::HasSubstr;

class SqliteFile : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / ("ebb-test-" + uuid_v4());
  std::string path_ = folder_ / "data.db";
};

TEST_F(SqliteFile, AGatheredCommitIsWholeInTheLog) {
  Sqlite database{path_};
  database.use_wal();
  // The small cache makes SQLite log pages early, and then read and rewrite them during the commit.
  database.run_script("CREATE TABLE pages (text); PRAGMA cache_size = 16; PRAGMA wal_autocheckpoint = 0");
  std::string buffer;
  for (const int rows : {1, 10, 500}) {
    std::optional<GatheredLog> gathered;
    database.transaction([&] {
      for (int row = 0; row < rows; ++row)
        database.run("INSERT INTO pages VALUES (?)", {std::string(3000, 'a')});
      database.run("UPDATE pages SET text = ?", {std::string(3000, 'b')});
      gathered.emplace(database, buffer);
    });
    EXPECT_EQ(buffer, "");
  }

  // Without its index, as after a power cut, the log counts only as far as its checksums hold.
  const std::string copy = folder_ / "copy.db";
  std::filesystem::copy_file(path_, copy);
  std::filesystem::copy_file(path_ + "-wal", copy + "-wal");
  EXPECT_EQ(
      Sqlite{copy}.query("SELECT count(*) AS n FROM pages WHERE text = ?", {std::string(3000, 'b')})[0]["n"],
      511);
}

TEST(Sqlite, ValuesComeBackExactly) {
  Sqlite database{":memory:"};
  for (const Value& value : List{nullptr, INT64_MIN, INT64_MAX, 0.1, "", std::string_view{"a\0b", 3},
                                 Value::bytes(""), Value::bytes({"\0\xff", 2}), std::string(100'000, 'x')}) {
    const Value back = database.query("SELECT ? AS it", {value})[0]["it"];
    EXPECT_EQ(back, value);
    EXPECT_EQ(back.type(), value.type());
  }
}

TEST(Sqlite, RefusesWhatItCannotBindOrWouldHalfRun) {
  Sqlite database{":memory:"};
  EXPECT_EQ(error_of([&] { database.query("SELECT ?", {Map{{"a", 1}}}); }).code(), "ERR_SQL_BINDING");
  EXPECT_EQ(error_of([&] { database.query("SELECT ?", {UINT64_MAX}); }).code(), "ERR_SQL_BINDING");
  EXPECT_EQ(error_of([&] { database.query("SELECT ?, ?", {1}); }).code(), "ERR_SQL_BINDING");
  EXPECT_EQ(error_of([&] { database.run("SELECT 1; SELECT 2"); }).code(), "ERR_SQL_STATEMENT");
  EXPECT_EQ(error_of([&] { database.run("CREATE TABLE t (a); DROP TABLE t"); }).code(), "ERR_SQL_STATEMENT");
  EXPECT_EQ(error_of([&] { database.run(" -- nothing"); }).code(), "ERR_SQL_STATEMENT");
  EXPECT_EQ(error_of([&] { database.run({"SELECT 1\0 WHERE 0", 17}); }).code(), "ERR_SQL_STATEMENT");
  EXPECT_EQ(database.query("SELECT 1; ; -- the end\n").size(), 1U);
}

TEST(Sqlite, CountsOnlyTheRowsOfThisStatement) {
  Sqlite database{":memory:"};
  database.run("CREATE TABLE t (a)");
  EXPECT_EQ(database.run("INSERT INTO t VALUES (1), (2)"), 2);
  EXPECT_EQ(database.run("CREATE TABLE u (a)"), 0);
  EXPECT_EQ(database.run("DELETE FROM t WHERE a = 3"), 0);
}

TEST(Sqlite, ACachedStatementFollowsTheSchemaAndOutlivesEviction) {
  Sqlite database{":memory:"};
  database.run_script("CREATE TABLE t (a); INSERT INTO t VALUES (1)");
  EXPECT_EQ(database.query("SELECT * FROM t")[0], Value(Map{{"a", 1}}));
  database.run("ALTER TABLE t ADD COLUMN b DEFAULT 2");
  EXPECT_EQ(database.query("SELECT * FROM t")[0], Value(Map{{"a", 1}, {"b", 2}}));
  for (std::size_t number = 0; number < 2 * Sqlite::kCachedStatements; ++number) {
    const std::size_t repeated = number % (Sqlite::kCachedStatements + 9);
    EXPECT_EQ(database.query("SELECT " + std::to_string(repeated) + " AS n")[0]["n"], Value{repeated});
  }
}

TEST(Sqlite, AFailedTransactionLeavesNothing) {
  Sqlite database{":memory:"};
  database.run("CREATE TABLE t (a UNIQUE)");
  const Error error = error_of([&] {
    database.transaction([&] {
      database.run("INSERT INTO t VALUES (1)");
      database.run("INSERT INTO t VALUES (1)");
    });
  });
  EXPECT_EQ(error.code(), "SQLITE_CONSTRAINT_UNIQUE");
  EXPECT_THAT(error.message(), HasSubstr("UNIQUE constraint failed: t.a"));
  EXPECT_TRUE(database.query("SELECT * FROM t").empty());
}

TEST(Sqlite, AFailedCommitEndsTheTransaction) {
  Sqlite database{":memory:"};
  database.run_script(
      "PRAGMA foreign_keys = ON; CREATE TABLE t (id PRIMARY KEY, up REFERENCES t DEFERRABLE INITIALLY "
      "DEFERRED)");
  const Error error =
      error_of([&] { database.transaction([&] { database.run("INSERT INTO t VALUES (1, 2)"); }); });
  EXPECT_EQ(error.code(), "SQLITE_CONSTRAINT_FOREIGNKEY");
  EXPECT_FALSE(error.in_doubt());
  EXPECT_FALSE(database.in_transaction());
}

TEST(Sqlite, StopsAnEndlessStatementWhenAsked) {
  Sqlite database{":memory:"};
  database.stop_when([] { return true; });
  const char* endless =
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
  EXPECT_EQ(error_of([&] { database.query(endless); }).code(), "SQLITE_INTERRUPT");
}

TEST_F(SqliteFile, OnlyCreateMakesAFile) {
  const Error error = error_of([&] { Sqlite{path_, {.access = SqliteOptions::Access::ReadWrite}}; });
  EXPECT_EQ(error.code(), "SQLITE_CANTOPEN");
  EXPECT_THAT(error.message(), HasSubstr(path_));
  EXPECT_FALSE(std::filesystem::exists(folder_));
}

TEST_F(SqliteFile, AnotherKindOfFileIsRefusedUntouched) {
  std::filesystem::create_directories(folder_);
  std::ofstream{path_} << std::string(500, 'x');
  const Error error = error_of([&] { Sqlite{path_}; });
  EXPECT_EQ(error.code(), "SQLITE_NOTADB");
  EXPECT_THAT(error.message(), HasSubstr(path_));
  EXPECT_EQ(std::filesystem::file_size(path_), 500U);
}

TEST_F(SqliteFile, AHeldLockEndsInBusy) {
  Sqlite holder{path_};
  Sqlite waiter{path_, {.busy_timeout = std::chrono::milliseconds{20}}};
  holder.begin();
  EXPECT_EQ(error_of([&] { waiter.begin(); }).code(), "SQLITE_BUSY");
}

TEST_F(SqliteFile, ManyConnectionsSetUpAndWriteAtOnce) {
  std::vector<std::jthread> writers(6);
  for (std::jthread& writer : writers) {
    writer = std::jthread{[&] {
      Sqlite database{path_, {.busy_timeout = std::chrono::seconds{60}}};
      database.use_wal();
      database.transaction(
          [&] { database.run_script("CREATE TABLE IF NOT EXISTS t (a); INSERT INTO t VALUES (1)"); });
    }};
  }
  writers.clear();
  Sqlite database{path_};
  EXPECT_EQ(database.query("SELECT * FROM t").size(), 6U);
  EXPECT_EQ(database.query("PRAGMA journal_mode")[0]["journal_mode"], Value{"wal"});
  EXPECT_EQ(database.query("PRAGMA synchronous")[0]["synchronous"], Value{2});
}

}  // namespace
}  // namespace ebb::db
