#include "modules/sqlite/connection.hpp"

namespace ebb::modules::sqlite {
namespace {

sql::Result run_statement(db::Sqlite& database, std::string_view text, const List& parameters) {
  db::SqliteStatement& statement = database.cached(text);
  if (statement.column_count() == 0) return {{}, statement.run(parameters)};
  List rows = statement.query(parameters);
  const auto count = static_cast<std::int64_t>(rows.size());
  return {std::move(rows), count};
}

/// It begins with its first statement, which saves a hand-off and holds the write lock no longer than needed.
class SqliteTransaction final : public sql::Transaction {
 public:
  explicit SqliteTransaction(Worker& worker) : worker_{worker} {}

  ~SqliteTransaction() override {
    if (state_ != State::Open) return;
    try {
      worker_.run(this, [](db::Sqlite& database) { database.rollback(); }, {});
    } catch (const Error&) {
      // ignored: only a closed connection refuses, and closing it has rolled back.
    }
  }

  sql::Result execute(std::string_view text, const List& parameters) override {
    sql::Result result;
    run_inside([&](db::Sqlite& database) { result = run_statement(database, text, parameters); });
    return result;
  }

  void run_script(std::string_view text) override {
    run_inside([&](db::Sqlite& database) { database.run_script(text); });
  }

  void commit() override {
    if (state_ != State::Unused) run_inside([](db::Sqlite& database) { database.commit(); });
  }

 private:
  enum class State : std::uint8_t { Unused, Open, Ended };

  /// Some failures make SQLite roll back by itself. A later statement must not then commit on its own.
  void run_inside(const Worker::Work& work) {
    if (state_ == State::Ended) sql::throw_transaction_ended();
    const auto inside = [&](db::Sqlite& database) {
      if (state_ == State::Unused) database.begin();
      const auto note_state = [&] { state_ = database.in_transaction() ? State::Open : State::Ended; };
      try {
        work(database);
      } catch (...) {
        note_state();
        throw;
      }
      note_state();
    };
    worker_.run(this, inside, InvokeContext::current().cancellation());
  }

  Worker& worker_;
  State state_ = State::Unused;
};

}  // namespace

Connection::Connection(ResourceContext& ctx)
    : sql::Connection{ctx, sql::Dialect::Sqlite}, file_{ctx.config()["file"].text(":memory:")} {
  if (file_.empty()) throw ctx.config()["file"].invalid("is empty. Give a path, or ':memory:'");
}

Chain Connection::init(ResourceContext& ctx) {
  return ctx.effect("open the database", [this] {
    worker_.start(file_);
    return Done{[this] { worker_.stop(); }};
  });
}

sql::Result Connection::execute_alone(std::string_view text, const List& parameters) {
  sql::Result result;
  const auto alone = [&](db::Sqlite& database) {
    result = run_statement(database, text, parameters);
    if (!database.in_transaction()) return;
    database.rollback();
    sql::throw_transaction_by_hand();
  };
  worker_.run(nullptr, alone, InvokeContext::current().cancellation());
  return result;
}

std::unique_ptr<sql::Transaction> Connection::begin() { return std::make_unique<SqliteTransaction>(worker_); }

}  // namespace ebb::modules::sqlite
