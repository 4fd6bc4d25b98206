#include "cli/named_journal.hpp"

#include <filesystem>

#include "db/postgres_url.hpp"
#include "modules/durable-journal-file/database.hpp"
#include "modules/durable-journal-postgres/database.hpp"

namespace ebb::cli {
namespace {

std::unique_ptr<modules::durable_local::Database> open_chosen_database(const JournalChoice& choice) {
  if (db::is_postgres_url(choice.location)) {
    modules::durable_journal_postgres::Location location{db::PgUrl{choice.location}};
    if (!choice.table.empty()) location.table = choice.table;
    return std::make_unique<modules::durable_journal_postgres::PostgresDatabase>(std::move(location), false);
  }
  // The text is not repeated, because a mistyped URL may hold a password.
  if (db::looks_like_url(choice.location))
    throw Error{"ERR_USAGE", "--journal takes a folder, a journal.db or a URL that starts with postgres://"};
  const std::filesystem::path path = choice.location;
  const bool names_the_file = path.filename() == "journal.db" && !std::filesystem::is_directory(path);
  return modules::durable_journal_file::open_database(
      names_the_file ? std::filesystem::absolute(path).parent_path() : path, false);
}

}  // namespace

void JournalChoice::declare(Command& command) {
  command
      .optional("--journal", location,
                "A journal's folder, its journal.db or a postgres:// URL (default: those of --app)")
      .optional("--table", table, "The `table` of a journal in PostgreSQL (default: telo_durable)");
}

std::unique_ptr<modules::durable_local::OpenJournal> open_journal(const JournalChoice& choice) {
  if (!choice.table.empty() && !db::is_postgres_url(choice.location))
    throw Error{"ERR_USAGE", "--table goes only with a --journal that is a postgres:// URL"};
  if (choice.location.empty()) return nullptr;
  return std::make_unique<modules::durable_local::OpenJournal>(
      open_chosen_database(choice), modules::durable_local::JournalClock::Role::Reader);
}

}  // namespace ebb::cli
