// A journal's database in SQLite's memory. Its calls never wait, so they leave the order of fibers alone.
#pragma once

#include <map>

#include "db/sqlite.hpp"
#include "modules/durable-local/journal/database.hpp"

namespace ebb::simulation::runs {

namespace engine = modules::durable_local;

class MemoryDatabase final : public engine::Database {
 public:
  MemoryDatabase();

  const engine::Dialect& dialect() const override;
  std::string name() const override { return "the simulated journal"; }
  int format() override;
  bool try_upgrade() override { return true; }
  std::vector<engine::Rows> execute(std::span<const engine::Query> batch) override;

  db::Sqlite& sqlite() { return sqlite_; }

 private:
  db::SqliteStatement& prepared(std::string_view sql);

  db::Sqlite sqlite_{":memory:"};
  std::map<std::string, db::SqliteStatement, std::less<>> prepared_;
};

}  // namespace ebb::simulation::runs
