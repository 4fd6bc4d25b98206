// The journal in PostgreSQL. Each operation is one round trip.
#include <fmt/core.h>

#include "io/fiber.hpp"
#include "kernel/modules.hpp"
#include "modules/durable-local/store.hpp"
#include "modules/postgres/connection.hpp"

namespace ebb::modules::durable_journal_postgres {
namespace {

using durable_local::kJournalFormat;
using durable_local::Statement;

constexpr std::chrono::seconds kPatience{30};

class PostgresJournal final : public durable_local::Store {
 public:
  explicit PostgresJournal(ResourceContext& ctx)
      : Store{ctx,
              {.prefix = ctx.config()["table"].text() + "_",
               .now = "CAST(floor(extract(epoch FROM clock_timestamp()) * 1000) AS BIGINT)",
               .bytes_type = "BYTEA",
               .skip_locked = "FOR UPDATE SKIP LOCKED"}},
        connection_{ctx.config()["connection"].ref().as<postgres::Connection>()},
        connection_handle_{ctx.config()["connection"].ref().handle()},
        table_{ctx.config()["table"].text()},
        channel_{ctx.config()["notifyChannel"].text(table_ + "_wake")},
        may_create_{ctx.config()["createTable"].flag()} {}

  Chain init(ResourceContext& ctx) override {
    // A pool of its own, so that open transactions, which hold the connection's, cannot starve their journal.
    const auto open_pool = [this] {
      pool_.emplace(connection_.pool().url(), db::PgPoolOptions{.max_size = 8});
      return Done{[this] { pool_.reset(); }};
    };
    return renewing_claims(
        ctx.effect("open a pool", open_pool).effect("prepare the tables", [this] { prepare_tables(); }), ctx);
  }

  bool can_join(const ZoneEntry& zone) const override {
    return zone.key == connection_handle_ && connection_.has_open_transaction(InvokeContext::current());
  }

  void listen(const Logger& log) override {
    const db::PgCall until_stopped{.cancellation = InvokeContext::current().cancellation()};
    for (;; io::sleep_for(std::chrono::seconds{1}, until_stopped.cancellation)) {
      try {
        db::PgConnection listener{pool_->url(), until_stopped};
        listener.run_script("LISTEN " + db::quote_identifier(channel_), until_stopped);
        for (;; listener.wait_for_notifications(until_stopped)) signals().due.raise({});
      } catch (const Error& error) {
        until_stopped.cancellation.throw_if_cancelled();
        log.debug("the journal's notifications were lost, and are listened for again",
                  {{"cause", error.message()}});
      }
    }
  }

 private:
  static db::PgCall patiently() { return {.deadline = io::after(kPatience)}; }

  // Under a lock, since many processes may start at once.
  void prepare_tables() {
    const db::PgCall call{.deadline = io::after(kPatience),
                          .cancellation = InvokeContext::current().cancellation()};
    const db::PgPool::Lease link = pool_->acquire(call);
    link->run_script("BEGIN", call);
    link->execute({"SELECT pg_advisory_xact_lock(hashtext($1))", {"ebb journal " + table_}}, call);
    const auto exists = [&](std::string_view suffix) {
      const db::PgStatement query{"SELECT to_regclass($1) IS NOT NULL", {table_ + std::string{suffix}}};
      return link->execute(query, call).rows.front()[0].as_bool();
    };
    if (exists("_format")) {
      const auto found = link->run_script(fmt::format("SELECT max(version) FROM {}_format", table_), call);
      if (found.rows.front()[0] != kJournalFormat)
        refuse("their format is newer than this Ebb's; upgrade Ebb");
    } else if (exists("_runs") || exists("_entries")) {
      refuse(
          "their layout is another's, perhaps Telo's. Finish those runs there, and give Ebb another `table`");
    } else if (may_create_) {
      link->run_script(fmt::format("{0} CREATE TABLE {1}_format (version INTEGER NOT NULL); "
                                   "INSERT INTO {1}_format VALUES ({2})",
                                   schema(), table_, kJournalFormat),
                       call);
    } else {
      refuse(
          "they do not exist, and `createTable` is false. Start once with it on, as a role that may create "
          "them");
    }
    link->run_script("COMMIT", call);
  }

  [[noreturn]] void refuse(std::string_view problem) const {
    throw Error{"ERR_DURABLE_JOURNAL_FORMAT",
                fmt::format("the journal's tables {}_* cannot be used: {}", table_, problem),
                {.data = Map{{"final", true}}}};
  }

  std::vector<Rows> execute(std::span<const Statement> batch) override {
    std::vector<db::PgStatement> statements;
    for (const auto& [sql, parameters] : batch) statements.push_back({sql, parameters});
    std::vector<Rows> results;
    for (db::PgResult& result : pool_->pipeline(statements, patiently()))
      results.push_back(std::move(result.rows));
    return results;
  }

  std::int64_t execute_in_transaction(const Statement& statement) override {
    return connection_.execute(statement.sql, statement.parameters).count;
  }

  void add_announcement(std::vector<Statement>& batch) const override {
    batch.push_back({"SELECT pg_notify($1, '')", {channel_}});
  }

  postgres::Connection& connection_;
  ResourceHandle connection_handle_;
  std::string table_;
  std::string channel_;
  bool may_create_;
  std::optional<db::PgPool> pool_;
};

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<PostgresJournal>("durable-journal-postgres/Journal");
}

}  // namespace ebb::modules::durable_journal_postgres
