#include "tests/run_simulation/memory_database.hpp"

#include <algorithm>

#include "modules/durable-journal-file/database.hpp"
#include "modules/durable-local/journal/formats.hpp"

namespace ebb::simulation::runs {

MemoryDatabase::MemoryDatabase() { sqlite_.run_script(engine::script_after(0, dialect())); }

const engine::Dialect& MemoryDatabase::dialect() const {
  return modules::durable_journal_file::sqlite_dialect();
}

int MemoryDatabase::format() { return engine::kJournalFormat; }

std::vector<engine::Rows> MemoryDatabase::execute(std::span<const engine::Query> batch) {
  std::vector<engine::Rows> results;
  sqlite_.transaction([&] {
    for (const engine::Query& query : batch) {
      engine::Rows& rows = results.emplace_back();
      db::SqliteStatement& statement = prepared(query.sql);
      for (statement.bind_all(query.parameters); statement.step();) {
        List& row = rows.emplace_back();
        for (int column = 0; column < statement.column_count(); ++column)
          row.push_back(statement.value_at(column));
      }
    }
  });
  return results;
}

db::SqliteStatement& MemoryDatabase::prepared(std::string_view sql) {
  if (const auto known = prepared_.find(sql); known != prepared_.end()) return known->second;
  std::string numbered{sql};
  std::ranges::replace(numbered, '$', '?');
  return prepared_.emplace(sql, sqlite_.prepare(numbered)).first->second;
}

}  // namespace ebb::simulation::runs
