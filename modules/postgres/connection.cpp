#include "modules/postgres/connection.hpp"

#include <algorithm>

#include "io/fiber.hpp"

namespace ebb::modules::postgres {
namespace {

constexpr std::chrono::seconds kExpiryInterval{1};
constexpr std::chrono::seconds kRollbackPatience{5};

db::PgCall current_call() { return {.cancellation = InvokeContext::current().cancellation()}; }

/// For what cannot commit anything.
db::PgCall harmless_call() {
  return {.cancellation = InvokeContext::current().cancellation(), .read_only = true};
}

db::PgPoolOptions read_pool_options(const Config& pool) {
  const std::int64_t min_size = pool["min"].integer(1);
  const std::int64_t max_size = pool["max"].integer(10);
  if (min_size > max_size) throw pool["min"].invalid("is above 'max'");
  return {.min_size = static_cast<std::size_t>(min_size),
          .max_size = static_cast<std::size_t>(max_size),
          .acquire_timeout = pool["connectionTimeoutMs"].duration(),
          .idle_timeout = pool["idleTimeoutMs"].duration(std::chrono::seconds{10}),
          .max_lifetime = pool["maxLifetimeMs"].duration()};
}

/// Users' statements stay unprepared, so they survive a changed table and work through PgBouncer.
sql::Result run_statement(db::PgConnection& connection, std::string_view text, const List& parameters) {
  const db::PgResult result = parameters.empty()
                                  ? connection.run_script(text, current_call())
                                  : connection.execute({text, parameters, /*prepare=*/false}, current_call());
  return {result.row_maps(), std::max<std::int64_t>(result.count, std::ssize(result.rows))};
}

class PostgresTransaction final : public sql::Transaction {
 public:
  explicit PostgresTransaction(db::PgPool& pool) : lease_{pool.acquire(current_call())} {
    lease_->run_script("BEGIN", harmless_call());
  }

  ~PostgresTransaction() override {
    if (!lease_->in_transaction()) return;
    try {
      lease_->run_script("ROLLBACK", {.deadline = io::after(kRollbackPatience)});
    } catch (const Error&) {
      // ignored: the pool closes the connection, and that rolls back.
    }
  }

  sql::Result execute(std::string_view text, const List& parameters) override {
    return run_statement(open_connection(), text, parameters);
  }

  void run_script(std::string_view text) override { open_connection().run_script(text, current_call()); }

  void commit() override {
    // After a failed statement the server answers COMMIT with a rollback, and calls that a success.
    if (open_connection().run_script("COMMIT", current_call()).command != "COMMIT") {
      throw sql::failure(
          "The transaction was rolled back. In PostgreSQL a failed statement spoils its whole transaction, "
          "even "
          "if the failure is caught.");
    }
  }

 private:
  db::PgConnection& open_connection() const {
    if (!lease_->in_transaction()) sql::throw_transaction_ended();
    return *lease_;
  }

  db::PgPool::Lease lease_;
};

}  // namespace

Connection::Connection(ResourceContext& ctx)
    : sql::Connection{ctx, sql::Dialect::Postgres},
      pool_{db::PgUrl{ctx.config()["connectionString"].text()}, read_pool_options(ctx.config()["pool"])},
      health_check_interval_{ctx.config()["pool"]["healthCheckMs"].duration(std::chrono::minutes{1})} {}

Chain Connection::init(ResourceContext& ctx) {
  return ctx
      .effect("open the pool",
              [this](Steps& steps) {
                steps.yield([this] { pool_.close_idle(); });
                pool_.acquire(current_call());
                pool_.fill(InvokeContext::current().cancellation());
              })
      .effect("look after the pool",
              [this, &ctx] { return Done{ctx.spawn([this, &ctx] { look_after_pool(ctx.log()); })}; });
}

sql::Result Connection::execute_alone(std::string_view text, const List& parameters) {
  const db::PgPool::Lease lease = pool_.acquire(current_call());
  sql::Result result = run_statement(*lease, text, parameters);
  if (lease->in_transaction()) sql::throw_transaction_by_hand();
  return result;
}

std::unique_ptr<sql::Transaction> Connection::begin() { return std::make_unique<PostgresTransaction>(pool_); }

void Connection::look_after_pool(const Logger& log) {
  const CancellationToken& stop = InvokeContext::current().cancellation();
  const auto next_check = [&] {
    return health_check_interval_.count() > 0 ? io::after(health_check_interval_) : io::kNoDeadline;
  };
  io::Deadline check_at = next_check();
  while (!io::wait_for_cancellation(stop, std::min(check_at, io::after(kExpiryInterval)))) {
    pool_.close_expired();
    if (io::Clock::now() < check_at) continue;
    try {
      pool_.probe_idle(health_check_interval_, stop);
      pool_.fill(stop);
    } catch (const Error& error) {
      if (!stop.is_cancelled()) log.warn("The connection pool could not be refilled", error);
    }
    check_at = next_check();
  }
}

}  // namespace ebb::modules::postgres
