// The store in a PostgreSQL database. Writes join a group commit; every other call is a statement of its own.
#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "db/postgres_pool.hpp"
#include "ebb/error.hpp"
#include "io/fiber.hpp"
#include "ledger/meters.hpp"
#include "ledger/stores/group_commit.hpp"
#include "ledger/stores/open.hpp"
#include "ledger/stores/postgres/schema.hpp"
#include "ledger/stores/postgres/statements.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

constexpr Millis kLongestPostgresCall = std::chrono::seconds{15};
constexpr Millis kPauseBetweenConnects{100};
constexpr Millis kLifeOfAPlan{500};

db::PgCall changing_call() { return {.deadline = io::after(kLongestPostgresCall)}; }
db::PgCall reading_call() { return {.deadline = io::after(kLongestPostgresCall), .read_only = true}; }

db::PgPoolOptions ledger_pool_options(std::size_t size) {
  return {.max_size = size, .session_setup = std::string{kPostgresSessionSetup}};
}

std::string_view sqlstate_of(const Error& error) {
  const Value& sqlstate = error.data()["sqlstate"];
  return sqlstate.is_string() ? sqlstate.as_string() : "";
}

/// Two owners set out to create the same tree at once. The loser's next try is fenced.
bool lost_a_race(const Error& error) {
  return sqlstate_of(error) == "23505" || sqlstate_of(error) == "40P01";
}

/// Bad data, a broken constraint, a limit or a damaged row, as opposed to a server in trouble.
bool blames_a_write(const Error& error) {
  const std::string_view category = sqlstate_of(error).substr(0, 2);
  return error.code() == "ERR_SQL_BINDING" || category == "22" || category == "23" || category == "40" ||
         category == "54" || category == "XX";
}

/// PostgreSQL refuses any other text as a parameter, and so holds none.
bool can_be_stored(std::string_view text) {
  return is_utf8(text) && text.find('\0') == std::string_view::npos;
}

std::vector<std::string> first_column(const db::PgResult& result) {
  std::vector<std::string> texts;
  texts.reserve(result.rows.size());
  for (const List& row : result.rows) texts.emplace_back(row[0].as_string());
  return texts;
}

class PostgresStore final : public Store {
  struct Writes {
    std::vector<EncodedWrite> encoded;
    std::vector<WriteResult> results{};
  };

 public:
  explicit PostgresStore(const db::PgUrl& url)
      : name_{url.display()},
        writer_{url, ledger_pool_options(1)},
        leases_{url, ledger_pool_options(1)},
        others_{url, ledger_pool_options(4)},
        commits_{[this](std::span<Writes* const> batch) { commit(batch); }, blames_a_write} {}

  void open(const OpenOptions& options) {
    for (const io::Deadline give_up_at = io::after(options.patience);; io::sleep_for(kPauseBetweenConnects)) {
      try {
        return prepare_postgres_schema(*others_.acquire(changing_call()), name_, options.create,
                                       changing_call());
      } catch (const Error& error) {
        const bool may_pass =
            error.code() == "ERR_POSTGRES_UNAVAILABLE" || error.code() == "ERR_POSTGRES_CONNECTION_LOST";
        if (!may_pass || io::Clock::now() >= give_up_at) throw;
      }
    }
  }

  std::string name() const override { return name_; }

  Time join(const std::string& owner, Millis lease) override {
    return *set_lease(
        "INSERT INTO ebb_owners VALUES ($1, ebb_now() + $2) "
        "ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at RETURNING ebb_now()",
        owner, lease);
  }

  std::optional<Time> renew(const std::string& owner, Millis lease) override {
    return set_lease("UPDATE ebb_owners SET expires_at = ebb_now() + $2 WHERE id = $1 RETURNING ebb_now()",
                     owner, lease);
  }

  void leave(const std::string& owner) override { change({"SELECT ebb_remove_owner($1)", {owner}}); }

  std::vector<WriteResult> write(std::span<const Write> writes) override {
    return with_store_errors(name_, [&] {
      Writes job{encode_writes(writes)};
      commits_.submit(job, encoded_size(job.encoded));
      return std::move(job.results);
    });
  }

  void post_news(const std::string& tree, const News& news) override {
    change(
        {"WITH flagged AS (UPDATE ebb_trees SET news = news + 1, attention = attention | $2, due_at = "
         "ebb_now(), "
         "  needs = NULL WHERE id = $1 RETURNING id, news) "
         "INSERT INTO ebb_news SELECT id, news, $3, $4 FROM flagged",
         {tree, kLateNews, Value::bytes(news.record), value_column(news.payloads)}});
  }

  ClaimResult claim(const std::string& owner, const std::string& tree) override {
    if (!can_be_stored(tree)) return ClaimResult::Missing;
    const Value answer = change({"SELECT ebb_claim($1, $2)", {owner, tree}}).rows.at(0)[0];
    if (answer == "claimed") return ClaimResult::Claimed;
    return answer == "busy" ? ClaimResult::Busy : ClaimResult::Missing;
  }

  std::vector<std::string> claim_due(const std::string& owner, const DueQuery& query) override {
    return first_column(
        change({"SELECT * FROM ebb_claim_due($1, $2, coalesce($3::jsonb, '[]'), $4)",
                {owner, query.name_space, names_column(query.handlers), limit_column(query.limit)}}));
  }

  std::vector<std::string> owned_by(const std::string& owner) override {
    // The lock waits for a claim of this owner that the server is still working on.
    const std::array<db::PgStatement, 2> statements{
        {{"SELECT FROM ebb_owners WHERE id = $1 FOR UPDATE", {owner}},
         {"SELECT id FROM ebb_trees WHERE owner = $1 ORDER BY id", {owner}}}};
    return first_column(read(statements).back());
  }

  void give_up(const std::string& owner, const std::string& tree, const Summary& summary) override {
    const Attention kept = summary.attention & kUnreadable ? 0 : kLateNews;
    change(
        {"UPDATE ebb_trees SET attention = $3 | (attention & $7), reason = $4, owner = NULL, updated_at = "
         "ebb_now(), "
         "  due_at = CASE WHEN attention & $7 = 0 THEN $5 ELSE ebb_now() END, "
         "  needs = CASE WHEN attention & $7 = 0 THEN $6::jsonb END "
         "WHERE id = $2 AND owner = (SELECT id FROM ebb_owners WHERE id = $1 FOR UPDATE)",
         {owner, tree, summary.attention, summary.reason, time_column(summary.due_at),
          names_column(summary.needs), kept}});
  }

  std::optional<StoredTree> load(const std::string& tree) override {
    if (!can_be_stored(tree)) return std::nullopt;
    static const std::string select_head =
        fmt::format("SELECT {} FROM ebb_trees WHERE id = $1", postgres_head_columns());
    const std::array<db::PgStatement, 5> statements{
        {{"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"},
         {select_head, {tree}},
         {"SELECT sequence, records, payloads FROM ebb_entries WHERE tree = $1 ORDER BY sequence", {tree}},
         {"SELECT record, payloads FROM ebb_news WHERE tree = $1 ORDER BY position", {tree}},
         {"COMMIT"}}};
    const std::vector<db::PgResult> results = read(statements);
    if (results[1].rows.empty()) return std::nullopt;
    return with_store_errors(name_, [&] {
      return tree_from_rows(head_from_postgres_row(results[1].rows[0]), results[2].rows, results[3].rows);
    });
  }

  std::vector<Head> list(const ListQuery& query) override {
    const ResourceKey resource = query.resource.value_or(ResourceKey{});
    if (!can_be_stored(query.name_space.value_or("")) || !can_be_stored(resource.type) ||
        !can_be_stored(resource.id)) {
      return {};
    }
    const PostgresListing listing = postgres_listing(query);
    const db::PgStatement statement{listing.sql, listing.parameters, false};
    const std::vector<db::PgResult> results = read({&statement, 1});
    std::vector<Head> heads;
    for (const List& row : results[0].rows) heads.push_back(head_from_postgres_row(row));
    return heads;
  }

  Pruned prune(const std::string& name_space, Time before, std::size_t limit) override {
    const db::PgResult result = change(
        {"WITH old AS (SELECT id, updated_at FROM ebb_trees WHERE namespace = $1 AND updated_at < $2 "
         "    AND pruned = 0 AND owner IS NULL AND due_at IS NULL AND attention = 0 AND status IN (1, 3) "
         "  ORDER BY updated_at LIMIT $3::bigint + 1 FOR UPDATE SKIP LOCKED), "
         "chosen AS (SELECT id FROM old ORDER BY updated_at, id LIMIT $3), "
         "heads AS (UPDATE ebb_trees t SET pruned = 1 FROM chosen WHERE t.id = chosen.id), "
         "entries AS (UPDATE ebb_entries SET payloads = NULL FROM chosen WHERE tree = id AND payloads IS NOT "
         "NULL), "
         "news AS (UPDATE ebb_news SET payloads = NULL FROM chosen WHERE tree = id) "
         "SELECT count(*) FROM old",
         {name_space, time_column(before), limit_column(limit)}});
    const std::size_t found = result.rows.at(0)[0].as_uint();
    return {std::min(found, limit), found > limit};
  }

 private:
  db::PgResult change(const db::PgStatement& statement) {
    return with_store_errors(name_, [&] { return others_.execute(statement, changing_call()); });
  }

  std::vector<db::PgResult> read(std::span<const db::PgStatement> statements) {
    return with_store_errors(name_, [&] { return others_.pipeline(statements, reading_call()); });
  }

  std::optional<Time> set_lease(std::string_view sql, const std::string& owner, Millis lease) {
    const db::PgResult result = with_store_errors(
        name_, [&] { return leases_.execute({sql, {owner, lease.count()}}, changing_call()); });
    if (result.rows.empty()) return std::nullopt;
    return Time{Millis{result.rows[0][0].as_int()}};
  }

  void commit(std::span<Writes* const> batch) {
    std::vector<const EncodedWrite*> writes;
    std::vector<WriteResult*> results;
    for (Writes* job : batch) {
      job->results.assign(job->encoded.size(), WriteResult::Done);
      for (const EncodedWrite& write : job->encoded) writes.push_back(&write);
      for (WriteResult& result : job->results) results.push_back(&result);
    }
    const io::Deadline started = io::Clock::now();
    const db::PgResult fenced = send_writes(postgres_write_statement(writes));
    count_commit(started, batch.size());
    for (const List& row : fenced.rows) *results.at(row[0].as_uint() - 1) = WriteResult::Fenced;
  }

  db::PgResult send_writes(db::PgStatement statement) {
    std::vector<db::PgStatement> statements;
    // A plan made for tables of a few rows reads them whole, and the server keeps it until it next analyses
    // them.
    if (io::Clock::now() >= replan_at_) {
      statements.push_back({"DISCARD PLANS"});
      replan_at_ = io::after(kLifeOfAPlan);
    }
    statements.push_back(std::move(statement));
    try {
      return writer_.pipeline(statements, changing_call()).back();
    } catch (const Error& error) {
      if (!lost_a_race(error)) throw;
    }
    return writer_.pipeline(statements, changing_call()).back();
  }

  std::string name_;
  db::PgPool writer_;
  db::PgPool leases_;  // its own, so that a renewal never queues behind the worker's reads
  db::PgPool others_;
  io::Deadline replan_at_{};
  GroupCommit<Writes> commits_;
};

}  // namespace

std::shared_ptr<Store> open_postgres_store(const std::string& url, const OpenOptions& options) {
  const db::PgUrl parsed = with_store_errors("postgres://...", [&] { return db::PgUrl{url}; });
  return with_store_errors(parsed.display(), [&] {
    auto store = std::make_shared<PostgresStore>(parsed);
    store->open(options);
    return store;
  });
}

}  // namespace ebb::ledger
