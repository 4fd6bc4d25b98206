// The store in a PostgreSQL database. Writes join a group commit; every other call is a statement of its own.
#include <algorithm>
#include <array>
#include <atomic>

#include <fmt/format.h>

#include "db/postgres_own.hpp"
#include "ebb/error.hpp"
#include "ebb/log.hpp"
#include "io/fiber.hpp"
#include "ledger/meters.hpp"
#include "ledger/stores/formats.hpp"
#include "ledger/stores/group_commit.hpp"
#include "ledger/stores/open.hpp"
#include "ledger/stores/postgres/functions.hpp"
#include "ledger/stores/postgres/schema.hpp"
#include "ledger/stores/postgres/statements.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

constexpr Millis kLongestPostgresCall = std::chrono::seconds{15};
constexpr Millis kLongestPostgresUpgrade = std::chrono::minutes{10};
constexpr Millis kPauseBetweenConnects{100};
constexpr Millis kLifeOfAPlan{500};

db::PgCall changing_call() { return {.deadline = io::after(kLongestPostgresCall)}; }
db::PgCall upgrading_call() { return {.deadline = io::after(kLongestPostgresUpgrade)}; }
db::PgCall reading_call() { return {.deadline = io::after(kLongestPostgresCall), .read_only = true}; }

std::string_view sqlstate_of(const Error& error) {
  const Value& sqlstate = error.data()["sqlstate"];
  return sqlstate.is_string() ? sqlstate.as_string() : "";
}

/// Two owners set out to create the same tree at once. The loser's next try is fenced.
bool lost_a_race(const Error& error) {
  return sqlstate_of(error) == "23505" || sqlstate_of(error) == "40P01";
}

/// The server is starting or not yet promoted, or an upgrade could not get its locks.
bool may_pass(const Error& error) {
  return error.code() == "ERR_POSTGRES_UNAVAILABLE" || error.code() == "ERR_POSTGRES_CONNECTION_LOST" ||
         sqlstate_of(error) == "40P01" || sqlstate_of(error) == db::kLockNotAvailable ||
         sqlstate_of(error) == db::kReadOnlyServer;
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
  PostgresStore(const db::PgUrl& url, Millis patience)
      : name_{url.display()},
        patience_{patience},
        writer_{url, 1, postgres_planner_settings()},
        leases_{url, 1, postgres_planner_settings()},
        others_{url, 4, postgres_planner_settings()},
        commits_{[this](std::span<Writes* const> batch) { commit(batch); }, blames_a_write} {}

  void open(const OpenOptions& options) {
    format_ = patiently([&](db::PgConnection& connection) {
      const std::int64_t format = read_postgres_format(connection, name_, upgrading_call());
      if (const auto fault = db::fault_of_encoding(connection, others_.url()); fault && options.create) {
        if (format == 0) throw Error{*fault};
        Logger::global().warn("the ledger will refuse some text", *fault);
      }
      return format;
    });
    if (format_ == 0 ? options.create : options.upgrade) upgrade();
    if (format_ != 0) return;
    throw Error{kStoreMissing,
                fmt::format("There is no ledger in '{}'. An application makes its ledger when it "
                            "first runs; name that one with --ledger or EBB_LEDGER.",
                            name_)};
  }

  std::string name() const override { return name_; }

  std::string identity() override {
    if (format_ < 2) return "";
    const db::PgStatement statement{"SELECT id FROM ebb_identity"};
    return with_store_errors(name_, [&] { return first_column(read({&statement, 1}).front()).at(0); });
  }

  Time join(const std::string& owner, Millis lease) override {
    with_store_errors(name_, [&] { upgrade(); });
    // A newer Ebb may have upgraded the ledger since it was opened.
    const List joined =
        on_leases(
            {"WITH format AS (SELECT max(version) AS version FROM ebb_format), joined AS ("
             "  INSERT INTO ebb_owners SELECT $1, ebb_now() + $2, $2 FROM format WHERE version = $3 "
             "  ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, lease = excluded.lease) "
             "SELECT version, ebb_now() FROM format",
             {owner, lease.count(), kFormatVersion}})
            .rows.at(0);
    check_format_version(name_, joined[0].as_int());
    return Time{Millis{joined[1].as_int()}};
  }

  std::optional<Time> renew(const std::string& owner, Millis lease) override {
    const db::PgResult renewed = on_leases(
        {"UPDATE ebb_owners SET expires_at = ebb_now() + $2, lease = $2 WHERE id = $1 RETURNING ebb_now()",
         {owner, lease.count()}});
    if (renewed.rows.empty()) return std::nullopt;
    return Time{Millis{renewed.rows[0][0].as_int()}};
  }

  void leave(const std::string& owner) override { change({"SELECT ebb_remove_owner($1)", {owner}}); }

  void serve(const std::string& owner, const Service& service) override {
    on_leases({"UPDATE ebb_owners SET namespace = $2, journals = $3::jsonb, runs_worker = $4 WHERE id = $1",
               {owner, service.name_space, names_column(service.journals), service.runs_worker}});
  }

  std::size_t workers(const std::optional<std::string>& name_space) override {
    if (!can_be_stored(name_space.value_or(""))) return 0;
    db::PgStatement statement{"SELECT count(*) FROM ebb_owners WHERE expires_at > ebb_now()"};
    if (format_ >= 2) {
      statement = {
          "SELECT count(*) FROM ebb_owners WHERE expires_at > ebb_now() AND runs_worker "
          "AND namespace = coalesce($1, namespace)",
          {name_space ? Value{*name_space} : Value{}}};
    }
    return read({&statement, 1}).front().rows.at(0)[0].as_uint();
  }

  std::set<std::string> served_journals(const std::string& name_space) override {
    if (format_ < 2) return {};
    const db::PgStatement statement{
        "SELECT jsonb_array_elements_text(journals) FROM ebb_owners "
        "WHERE namespace = $1 AND expires_at > ebb_now()",
        {name_space}};
    const std::vector<std::string> journals = first_column(read({&statement, 1}).front());
    return {journals.begin(), journals.end()};
  }

  std::vector<WriteResult> write(std::span<const Write> writes) override {
    return with_store_errors(name_, [&] {
      Writes job{encode_writes(writes)};
      commits_.submit(job, encoded_size(job.encoded));
      return std::move(job.results);
    });
  }

  void post_news(const std::string& tree, const News& news) override {
    const CheckedColumns columns = to_columns(tree, news);
    change(
        {"WITH flagged AS (UPDATE ebb_trees SET news = news + 1, attention = attention | $2, "
         "  due_at = ebb_now(), due_since = ebb_now(), queue = '', needs = NULL "
         "  WHERE id = $1 RETURNING id, news) "
         "INSERT INTO ebb_news SELECT id, news, $3, $4 FROM flagged",
         {tree, kLateNews, columns.records, columns.payloads}});
  }

  ClaimResult claim(const std::string& owner, const std::string& tree) override {
    if (!can_be_stored(tree)) return ClaimResult::Missing;
    const Value answer = change({"SELECT ebb_claim($1, $2)", {owner, tree}}).rows.at(0)[0];
    if (answer == "claimed") return ClaimResult::Claimed;
    return answer == "busy" ? ClaimResult::Busy : ClaimResult::Missing;
  }

  std::vector<std::string> claim_due(const std::string& owner, const DueQuery& query) override {
    return first_column(change({"SELECT * FROM ebb_claim_due($1, $2, coalesce($3::jsonb, '[]'), $4, $5, $6)",
                                {owner, query.name_space, names_column(query.handlers),
                                 limit_column(query.limit), query.queue, query.latest_first}}));
  }

  std::vector<std::string> due_queues(const std::string& name_space) override {
    // Each step finds the first tree of the next queue.
    const db::PgStatement statement{
        "WITH RECURSIVE firsts (queue, due_at) AS (SELECT '' COLLATE \"C\", NULL::bigint UNION ALL "
        "  SELECT next.* FROM firsts, LATERAL (SELECT queue, due_at FROM ebb_trees "
        "    WHERE namespace = $1 AND queue > firsts.queue AND owner IS NULL AND due_at IS NOT NULL "
        "    ORDER BY queue, due_at LIMIT 1) next) "
        "SELECT queue FROM firsts WHERE due_at <= ebb_now()",
        {name_space}};
    return first_column(read({&statement, 1}).front());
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
        {"UPDATE ebb_trees SET attention = $3 | (attention & $7), reason = $4, owner = NULL, "
         "  updated_at = ebb_now(), queue = CASE WHEN attention & $7 = 0 THEN $8 ELSE '' END, "
         "  due_since = CASE WHEN attention & $7 = 0 THEN $9 ELSE ebb_now() END, "
         "  due_at = CASE WHEN attention & $7 = 0 THEN $5 ELSE ebb_now() END, "
         "  needs = CASE WHEN attention & $7 = 0 THEN $6::jsonb END "
         "WHERE id = $2 AND owner = (SELECT id FROM ebb_owners WHERE id = $1 FOR UPDATE)",
         {owner, tree, summary.attention, summary.reason, time_column(summary.due_at),
          names_column(summary.needs), kept, summary.queue, time_column(summary.due_since)}});
  }

  std::optional<StoredTree> load_from(const std::string& tree, std::int64_t sequence) override {
    if (!can_be_stored(tree)) return std::nullopt;
    const std::string select_head =
        fmt::format("SELECT {} FROM ebb_trees WHERE id = $1", postgres_head_columns(format_));
    const std::array<db::PgStatement, 3> statements{
        {{select_head, {tree}},
         {"SELECT sequence, records, payloads FROM ebb_entries WHERE tree = $1 AND sequence >= $2 ORDER BY "
          "sequence",
          {tree, sequence}},
         {"SELECT record, payloads FROM ebb_news WHERE tree = $1 ORDER BY position", {tree}}}};
    const std::vector<db::PgResult> results = read(statements, db::PgOwnPool::View::OneSnapshot);
    if (results[0].rows.empty()) return std::nullopt;
    return with_store_errors(name_, [&] {
      return tree_from_rows(head_from_postgres_row(results[0].rows[0]), results[1].rows, results[2].rows);
    });
  }

  std::vector<Head> list(const ListQuery& query) override {
    const ResourceKey resource = query.resource.value_or(ResourceKey{});
    if (!can_be_stored(query.name_space.value_or("")) || !can_be_stored(resource.type) ||
        !can_be_stored(resource.id)) {
      return {};
    }
    const PostgresListing listing = postgres_listing(query, format_);
    const db::PgStatement statement{listing.sql, listing.parameters, false};
    const std::vector<db::PgResult> results = read({&statement, 1});
    std::vector<Head> heads;
    for (const List& row : results[0].rows) heads.push_back(head_from_postgres_row(row));
    return heads;
  }

  std::optional<KeyBinding> find_key(const std::string& key) override {
    if (format_ < 2) return std::nullopt;
    const db::PgStatement statement{"SELECT tree, inputs, lifetime FROM ebb_keys WHERE key = $1", {key}};
    return binding_from_rows(read({&statement, 1}).front().rows);
  }

  bool bind_key(const std::string& key, const KeyBinding& binding, const std::string& replaced) override {
    return !change({"INSERT INTO ebb_keys VALUES ($1, $2, $3, $4) ON CONFLICT (key) "
                    "DO UPDATE SET tree = $2, inputs = $3, lifetime = $4 WHERE ebb_keys.tree IN ($2, $5) "
                    "RETURNING tree",
                    {key, binding.tree, binding.inputs, binding.lifetime.count(), replaced}})
                .rows.empty();
  }

  Pruned prune(const std::string& name_space, Time before, std::size_t limit) override {
    static const std::string sql = fmt::format(
        "WITH old AS (SELECT id, updated_at FROM ebb_trees head WHERE namespace = $1 AND updated_at < $2 "
        "    AND pruned = 0 AND {} AND {} "
        "  ORDER BY updated_at LIMIT $3::bigint + 1 FOR UPDATE SKIP LOCKED), "
        "chosen AS (SELECT id FROM old ORDER BY updated_at, id LIMIT $3), "
        "heads AS (UPDATE ebb_trees t SET pruned = 1 FROM chosen WHERE t.id = chosen.id), "
        "entries AS (UPDATE ebb_entries SET payloads = NULL FROM chosen WHERE tree = id AND payloads IS NOT "
        "NULL), "
        "keys AS (DELETE FROM ebb_keys USING chosen WHERE tree = id), "
        "news AS (UPDATE ebb_news SET payloads = NULL FROM chosen WHERE tree = id) "
        "SELECT count(*) FROM old",
        kAtRestCondition, kPostgresNoLiveKey);
    const db::PgResult result = change({sql, {name_space, time_column(before), limit_column(limit)}});
    const std::size_t found = result.rows.at(0)[0].as_uint();
    return {std::min(found, limit), found > limit};
  }

  std::vector<std::string> forget(const std::string& name_space, Time before,
                                  std::span<const OldTree> trees) override {
    return first_column(change(postgres_forget_statement(name_space, before, trees)));
  }

 private:
  template <class Call>
  std::invoke_result_t<Call, db::PgConnection&> patiently(Call call) {
    for (const io::Deadline give_up_at = io::after(patience_);; io::sleep_for(kPauseBetweenConnects)) {
      try {
        std::invoke_result_t<Call, db::PgConnection&> result{};
        others_.converse(changing_call(), upgrading_call(),
                         [&](db::PgConnection& connection) { result = call(connection); });
        return result;
      } catch (const Error& error) {
        if (!may_pass(error) || io::Clock::now() >= give_up_at) throw;
      }
    }
  }

  void upgrade() {
    if (format_ == kFormatVersion) return;
    const auto try_upgrade = [&](db::PgConnection& connection) {
      return upgrade_postgres_if_alone(connection, name_, upgrading_call());
    };
    upgrade_once_alone(name_, patience_, [&] { return patiently(try_upgrade); });
    format_ = kFormatVersion;
  }

  db::PgResult change(const db::PgStatement& statement) {
    return with_store_errors(name_, [&] {
      upgrade();
      return others_.execute(statement, changing_call());
    });
  }

  std::vector<db::PgResult> read(std::span<const db::PgStatement> statements,
                                 db::PgOwnPool::View view = db::PgOwnPool::View::Latest) {
    return with_store_errors(name_, [&] { return others_.transact(statements, reading_call(), view); });
  }

  db::PgResult on_leases(const db::PgStatement& statement) {
    return with_store_errors(name_, [&] { return leases_.execute(statement, changing_call()); });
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
      return writer_.transact(statements, changing_call()).back();
    } catch (const Error& error) {
      if (!lost_a_race(error)) throw;
    }
    return writer_.transact(statements, changing_call()).back();
  }

  std::string name_;
  Millis patience_;
  std::atomic<std::int64_t> format_ = 0;
  db::PgOwnPool writer_;
  db::PgOwnPool leases_;  // its own, so that a renewal never queues behind the worker's reads
  db::PgOwnPool others_;
  io::Deadline replan_at_{};
  GroupCommit<Writes> commits_;
};

}  // namespace

std::shared_ptr<Store> open_postgres_store(const std::string& url, const OpenOptions& options) {
  const db::PgUrl parsed = with_store_errors("postgres://...", [&] { return db::PgUrl{url}; });
  return with_store_errors(parsed.display(), [&] {
    auto store = std::make_shared<PostgresStore>(parsed, options.patience);
    store->open(options);
    return store;
  });
}

}  // namespace ebb::ledger
