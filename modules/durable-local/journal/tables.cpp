#include "modules/durable-local/journal/tables.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "io/fiber.hpp"
#include "modules/durable-local/journal/formats.hpp"

namespace ebb::modules::durable_local {
namespace {

/// Few enough that no batch can fill PostgreSQL's table of locks.
constexpr std::uint32_t kLocks = 251;

/// Every process must come to the same number, whatever its build.
std::uint32_t lock_of(std::string_view key) {
  return std::accumulate(key.begin(), key.end(), std::uint32_t{0},
                         [](std::uint32_t sum, unsigned char byte) { return (sum * 31 + byte) % kLocks; });
}

}  // namespace

Tables::Tables(Database& database, Clock clock)
    : database_{database}, clock_{std::move(clock)}, lock_{database.dialect().lock} {}

Sql Tables::sql(std::string_view text) const { return {fill_in(text, database_.dialect())}; }

Sql Tables::sql_in_any_format(std::string_view text) const {
  return {fill_in(text, database_.dialect()), fill_in(text, database_.dialect(), 1)};
}

Rows Tables::execute_one(const Sql& sql, List parameters) {
  return std::move(execute({{&sql, std::move(parameters)}}).front());
}

void Tables::add_locks(Batch& batch, std::span<const std::string_view> keys) const {
  std::set<std::uint32_t> in_order;
  for (const std::string_view key : keys) in_order.insert(lock_of(key));
  for (const std::uint32_t number : in_order) batch.push_back({&lock_, {std::int64_t{number}}});
}

bool Tables::is_current() {
  if (!is_current_ && database_.format() == kJournalFormat) is_current_ = true;
  return is_current_;
}

void Tables::upgrade() {
  constexpr std::chrono::seconds kPatience{15};
  constexpr std::chrono::milliseconds kPause{100};
  for (const io::Deadline give_up_at = io::after(kPatience); !is_current() && !database_.try_upgrade();) {
    if (io::Clock::now() >= give_up_at) {
      throw unusable_journal(database_.name(),
                             "it must be upgraded, but a process of an older Ebb still uses it. Stop every "
                             "older process, then try again");
    }
    io::sleep_for(kPause);
  }
  is_current_ = true;
}

std::vector<Rows> Tables::run(Batch batch, bool announces) {
  const auto needs_upgrade = [](const Statement& statement) { return statement.sql->in_format_1.empty(); };
  if (!is_current() && std::ranges::any_of(batch, needs_upgrade)) upgrade();
  const bool is_current = is_current_;
  std::vector<Query> queries;
  queries.reserve(batch.size() + 1);
  for (auto& [sql, parameters] : batch)
    queries.push_back({is_current ? sql->text : sql->in_format_1, std::move(parameters)});
  if (announces) database_.add_announcement(queries);
  std::vector<Rows> results = database_.execute(queries);
  if (announces) signals_.due.raise({});
  return results;
}

}  // namespace ebb::modules::durable_local
