#include "db/postgres.hpp"

#include <array>
#include <cmath>

#include <gmock/gmock.h>

#include "db/postgres_pool.hpp"
#include "io/loop_group.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/postgres.hpp"

namespace ebb::db {
namespace {

using ebb::testing::error_of;
using ::testing::HasSubstr;
using ::testing::Not;

std::string with_replaced(std::string text, std::string_view part, std::string_view replacement) {
  return text.replace(text.find(part), part.size(), replacement);
}

class Postgres : public ::testing::Test {
 protected:
  Value select(std::string_view sql, List parameters = {}) {
    return connection_.execute({sql, std::move(parameters)}).rows.at(0)[0];
  }
  std::string url_with_login(const std::string& login) const {
    const std::string url = database_.url();
    return "postgres://" + login + url.substr(url.find('@'));
  }
  void wait_until_sessions(std::string_view condition, int count) {
    const std::string sql =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND "
        "backend_type = 'client backend' AND pid <> pg_backend_pid() AND " +
        std::string{condition};
    while (select(sql) != Value{count}) io::sleep_for(std::chrono::milliseconds{5});
  }
  void end_other_sessions() {
    connection_.run_script(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND pid <> pg_backend_pid()");
  }

  ebb::testing::FreshDatabase database_;
  PgUrl url_{database_.url()};
  PgConnection connection_{url_};
};

TEST_F(Postgres, ValuesComeBackExactly) {
  const Value bytes = Value::bytes({"\0\\\xff", 3});
  const std::pair<std::string, Value> cases[] = {{"bigint", INT64_MIN},
                                                 {"float8", 0.1},
                                                 {"float8", -INFINITY},
                                                 {"bool", true},
                                                 {"text", nullptr},
                                                 {"text", "it's \"é\" \\"},
                                                 {"bytea", bytes},
                                                 {"bytea", Value::bytes("")},
                                                 {"numeric", "12345678901234567890.10"},
                                                 {"jsonb", Map{{"a", List{1, "b"}}}},
                                                 {"timestamptz", Timestamp{1'700'000'000, 123'400'000}},
                                                 {"timestamp", Timestamp{-5, 0}},
                                                 {"timestamptz", "infinity"},
                                                 {"text[]", List{"", "NULL", nullptr, "a,\"}\\"}},
                                                 {"text[]", List{}},
                                                 {"int[]", List{List{1, 2}, List{3, nullptr}}},
                                                 {"bytea[]", List{bytes, nullptr, Value::bytes("")}}};
  connection_.run_script("SET timezone = 'America/St_Johns'");
  for (const auto& [type, value] : cases) EXPECT_EQ(select("SELECT $1::" + type, {value}), value) << type;
  EXPECT_EQ(error_of([&] { select("SELECT $1::text", {std::string_view{"a\0b", 3}}); }).code(),
            "ERR_SQL_BINDING");
}

TEST_F(Postgres, APipelineCommitsWholeOrNotAtAll) {
  connection_.run_script(
      "CREATE TABLE t (a int UNIQUE); CREATE TABLE late (a int UNIQUE INITIALLY DEFERRED)");
  for (const std::string table : {"t", "late"}) {
    const std::string insert = "INSERT INTO " + table + " VALUES ($1)";
    const std::array<PgStatement, 3> twice{{{insert, {1}}, {insert, {1}}, {"SELECT count(*) FROM t"}}};
    const Error error = error_of([&] { connection_.pipeline(twice); });
    EXPECT_EQ(error.data()["sqlstate"], Value{"23505"});
    EXPECT_FALSE(error.in_doubt());
    EXPECT_EQ(select("SELECT count(*) FROM t"), Value{0});
    const std::string erase = "DELETE FROM " + table;
    const std::array<PgStatement, 2> distinct{{{insert, {1}}, {erase}}};
    EXPECT_EQ(connection_.pipeline(distinct).at(1).count, 1);
  }
}

TEST_F(Postgres, APipelineLargerThanTheSocketBuffersFinishes) {
  const Value large = std::string(200'000, 'x');
  const std::vector<PgStatement> statements(100, {"SELECT $1::text", {large}});
  io::run([&] { EXPECT_EQ(connection_.pipeline(statements).back().rows.at(0)[0], large); }, 1);
}

TEST_F(Postgres, AStatementIsPreparedAgainAfterAFailure) {
  EXPECT_EQ(error_of([&] { select("SELECT * FROM t"); }).data()["sqlstate"], Value{"42P01"});
  connection_.run_script("CREATE TABLE t AS SELECT 7");
  EXPECT_EQ(select("SELECT * FROM t"), Value{7});
  connection_.run_script("DEALLOCATE ALL");
  EXPECT_EQ(error_of([&] { select("SELECT * FROM t"); }).data()["sqlstate"], Value{"26000"});
  EXPECT_EQ(select("SELECT * FROM t"), Value{7});
}

TEST_F(Postgres, CancellingStopsTheServerAndLeavesDoubt) {
  io::run(
      [&] {
        const CancellationSource source;
        PgConnection sleeper{url_};
        const io::Task cancel = io::spawn([&] {
          wait_until_sessions("wait_event = 'PgSleep'", 1);
          source.cancel();
        });
        const Error error =
            error_of([&] { sleeper.execute({"SELECT pg_sleep(600)"}, {.cancellation = source.token()}); });
        EXPECT_EQ(error.code(), kCancelledCode);
        EXPECT_TRUE(error.in_doubt());
        EXPECT_FALSE(sleeper.is_open());
      },
      1);
  wait_until_sessions("true", 0);
}

TEST_F(Postgres, ATimeoutInsideATransactionLeavesNoDoubt) {
  connection_.run_script("BEGIN");
  const PgCall soon{.deadline = io::after(std::chrono::milliseconds{50})};
  const Error error = error_of([&] { connection_.execute({"SELECT pg_sleep(600)"}, soon); });
  EXPECT_EQ(error.code(), "ERR_POSTGRES_TIMEOUT");
  EXPECT_FALSE(error.in_doubt());
}

TEST_F(Postgres, ALostAnswerIsInDoubtOnlyIfTheCallCouldCommit) {
  const auto lose_answer = [&](const char* before, const char* sql, bool read_only) {
    PgConnection doomed{url_};
    doomed.run_script(before);
    end_other_sessions();
    const Error error = error_of([&] { doomed.execute({sql}, {.read_only = read_only}); });
    EXPECT_EQ(error.code(), "ERR_POSTGRES_CONNECTION_LOST");
    EXPECT_FALSE(error_of([&] { doomed.execute({sql}); }).in_doubt()) << "nothing is sent once it is closed";
    return error.in_doubt();
  };
  EXPECT_TRUE(lose_answer("", "CREATE TABLE t ()", false));
  EXPECT_TRUE(lose_answer("BEGIN", "COMMIT", false));
  EXPECT_FALSE(lose_answer("BEGIN", "CREATE TABLE t ()", false));
  EXPECT_FALSE(lose_answer("", "SELECT 1", true));
}

TEST_F(Postgres, NamesWhyItCannotConnectWithoutThePassword) {
  const std::string wrong = url_with_login("ebb:hunter2");
  const std::array<std::array<std::string, 3>, 5> cases{{
      {wrong, "ERR_POSTGRES_REJECTED", "password authentication failed"},
      {with_replaced(database_.url(), database_.name(), "absent"), "ERR_POSTGRES_REJECTED", "does not exist"},
      {"postgres://ebb:hunter2@/x?host=/nonexistent&password=hunter2", "ERR_POSTGRES_UNAVAILABLE",
       "No such file"},
      {url_with_login("ebb:hunter2%zz"), "ERR_POSTGRES_URL", "percent-encoded"},
      {url_with_login("ebb:a@hunter2"), "ERR_POSTGRES_URL", "%40"},
  }};
  for (const auto& test : cases) {
    const Error error = error_of([&] { PgConnection{PgUrl{test[0]}}; });
    EXPECT_EQ(error.code(), test[1]) << error.message();
    EXPECT_THAT(error.message(), HasSubstr(test[2]));
    EXPECT_THAT(error.message(), Not(HasSubstr("hunter2")));
  }
}

TEST_F(Postgres, NamesAMissingPrivilege) {
  connection_.run_script("CREATE TABLE t (); SET ROLE pg_monitor");
  const Error error = error_of([&] { select("SELECT * FROM t"); });
  EXPECT_THAT(error.message(), HasSubstr("permission denied for table t"));
  EXPECT_THAT(error.message(), HasSubstr("ebb:***@"));
}

TEST_F(Postgres, UsesTlsAsTheUrlAsks) {
  const auto is_encrypted = [&](const std::string& mode) {
    PgConnection connection{PgUrl{with_replaced(database_.url(), "disable", mode)}};
    return connection.execute({"SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"})
        .rows.at(0)[0]
        .as_bool();
  };
  const std::string trusted = std::string{"&sslrootcert="} + std::getenv("EBB_TEST_POSTGRES_CERT");
  EXPECT_FALSE(is_encrypted("disable"));
  EXPECT_TRUE(is_encrypted("require"));
  EXPECT_TRUE(is_encrypted("verify-ca" + trusted));
  EXPECT_THAT(error_of([&] { is_encrypted("verify-full" + trusted); }).message(),
              HasSubstr("does not match"));
}

TEST_F(Postgres, DeliversNotifications) {
  connection_.run_script("LISTEN news");
  EXPECT_TRUE(connection_.wait_for_notifications({.deadline = io::Clock::now()}).empty());
  PgConnection{url_}.run_script("NOTIFY news, 'hello'");
  EXPECT_EQ(connection_.wait_for_notifications().at(0).payload, "hello");
}

TEST_F(Postgres, APoolServesFibersOfSeveralLoopsWithinItsSize) {
  connection_.run_script("CREATE TABLE t (a int)");
  PgPool pool{url_, {.max_size = 3}};
  io::run(
      [&] {
        std::vector<io::Task> tasks(40);
        for (std::size_t index = 0; index < tasks.size(); ++index) {
          tasks[index] =
              io::spawn_on(index, [&, index] { pool.execute({"INSERT INTO t VALUES ($1)", {index}}); });
        }
        for (io::Task& task : tasks) task.join();
      },
      2);
  EXPECT_EQ(select("SELECT count(DISTINCT a) FROM t"), Value{40});
  EXPECT_LE(pool.size(), 3U);
}

TEST_F(Postgres, APoolReplacesBrokenAndUnfinishedConnections) {
  PgPool pool{url_, {.min_size = 2, .max_size = 2}};
  pool.fill();
  end_other_sessions();
  wait_until_sessions("true", 0);
  pool.acquire()->run_script("BEGIN; CREATE TABLE t ()");
  EXPECT_EQ(pool.size(), 0U);
  EXPECT_TRUE(pool.execute({"SELECT to_regclass('t')"}).rows.at(0)[0].is_null());
  end_other_sessions();
  pool.probe_idle(std::chrono::seconds{60});
  pool.fill();
  wait_until_sessions("true", 2);
}

TEST_F(Postgres, APoolBoundsWaitingAndClosesSpareConnections) {
  PgPool pool{url_, {.max_size = 1, .idle_timeout = std::chrono::milliseconds{1}}};
  {
    const PgPool::Lease held = pool.acquire();
    const PgCall soon{.deadline = io::after(std::chrono::milliseconds{5})};
    EXPECT_EQ(error_of([&] { pool.acquire(soon); }).code(), "ERR_POSTGRES_UNAVAILABLE");
  }
  pool.close_expired();
  EXPECT_EQ(pool.size(), 0U);
}

}  // namespace
}  // namespace ebb::db
