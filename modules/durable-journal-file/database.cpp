#include "modules/durable-journal-file/database.hpp"

#include <algorithm>
#include <map>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "db/sqlite.hpp"
#include "io/descriptor.hpp"
#include "io/fiber.hpp"
#include "ledger/stores/group_commit.hpp"
#include "modules/durable-local/journal/formats.hpp"

namespace ebb::modules::durable_journal_file {
namespace {

using durable_local::kJournalFormat;
using durable_local::Query;
using durable_local::Rows;
using durable_local::unusable_journal;

constexpr std::string_view kDatabase = "journal.db";
constexpr int kApplicationId = 0x4562624a;  // "EbbJ"

/// Refuses a folder that has no database but other files, which may be another runtime's runs.
void require_own_folder(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kDatabase) || name.starts_with('.') || name == "lost+found") continue;
    if (std::filesystem::exists(folder / kDatabase)) return;
    throw unusable_journal(folder.string(),
                           fmt::format("it holds '{}' and no {}, so its layout is another's, perhaps Telo's. "
                                       "Finish those runs there, and give Ebb an empty folder",
                                       name, kDatabase));
  }
}

class FileDatabase final : public durable_local::Database {
 public:
  FileDatabase(std::filesystem::path folder, bool may_create) : folder_{std::move(folder)} {
    if (!may_create && !std::filesystem::exists(folder_ / kDatabase))
      throw unusable_journal(name(), fmt::format("it has no {}", kDatabase));
    require_own_folder(folder_);
    database_.emplace(folder_ / kDatabase);
    const bool is_empty = stored_format() == 0;  // before anything is written
    database_->use_wal();
    if (is_empty)
      database_->transaction([this] {
        if (stored_format() == 0) extend_schema(0);
      });
    lock_ = io::Descriptor{io::check_system_call(::open(folder_.c_str(), O_RDONLY | O_CLOEXEC), "open")};
    commits_.emplace([this](std::span<Job* const> jobs) { commit_jobs(jobs); },
                     [](const Error& error) { return error.code().starts_with("SQLITE_CONSTRAINT"); });
  }

  const durable_local::Dialect& dialect() const override { return sqlite_dialect(); }
  std::string name() const override { return folder_; }

  int format() override {
    int format = 0;
    in_transaction([&] { format = stored_format(); });
    return format;
  }

  // Each process that executes the journal's runs, of any release, shares a lock on the folder.
  bool try_upgrade() override {
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) return false;
    const std::shared_ptr<void> unlock{nullptr, [this](void*) { flock(lock_.get(), LOCK_UN); }};
    in_transaction([this] { extend_schema(stored_format()); });
    return true;
  }

  void enrol(const std::function<void()>& when_alone) override {
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) when_alone();
    io::run_blocking([this] { io::check_system_call(flock(lock_.get(), LOCK_SH), "flock"); });
  }

  std::vector<Rows> execute(std::span<const Query> batch) override {
    std::vector<Rows> results;
    in_transaction([&] {
      results.clear();
      for (const Query& query : batch) results.push_back(rows_of(query));
    });
    return results;
  }

 private:
  /// It may be called twice, if another's failure rolls the first back.
  using Job = std::function<void()>;

  void in_transaction(Job job) { commits_->submit(job); }

  /// Zero for an empty database. Throws for one that is not a journal.
  int stored_format() {
    const Value found = database_->query(R"(SELECT application_id AS id, user_version AS format,
        (SELECT count(*) FROM sqlite_schema) AS objects FROM pragma_application_id, pragma_user_version)")[0];
    if (found["objects"] == 0) return 0;
    if (found["id"] != kApplicationId)
      throw unusable_journal(name(), "its journal.db is some other database");
    return durable_local::require_known_format(name(), found["format"].as_int());
  }

  void extend_schema(int format) {
    database_->run_script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {};",
                                      script_after(format, dialect()), kApplicationId, kJournalFormat));
  }

  void commit_jobs(std::span<Job* const> jobs) {
    database_->transaction([&] {
      for (const Job* job : jobs) (*job)();
    });
  }

  Rows rows_of(const Query& statement) {
    db::SqliteStatement& query = prepared(statement.sql);
    query.bind_all(statement.parameters);
    Rows rows;
    while (query.step()) {
      List& row = rows.emplace_back();
      row.reserve(query.column_count());
      for (int column = 0; column < query.column_count(); ++column) row.push_back(query.value_at(column));
    }
    return rows;
  }

  /// The store's texts never move, so their address finds them.
  db::SqliteStatement& prepared(std::string_view sql) {
    if (const auto known = prepared_.find(sql.data()); known != prepared_.end()) return known->second;
    std::string numbered{sql};
    std::ranges::replace(numbered, '$', '?');
    return prepared_.emplace(sql.data(), database_->prepare(numbered)).first->second;
  }

  std::filesystem::path folder_;
  io::Descriptor lock_;
  std::optional<db::Sqlite> database_;
  std::map<const char*, db::SqliteStatement> prepared_;
  std::optional<ledger::GroupCommit<Job>> commits_;
};

}  // namespace

const durable_local::Dialect& sqlite_dialect() {
  static const durable_local::Dialect dialect{
      .now = "CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER)",
      .bytes_type = "BLOB",
      .table_options = "WITHOUT ROWID",
      .greatest = "max",
      .lock = "SELECT $1"};  // a transaction has the whole file to itself
  return dialect;
}

std::unique_ptr<durable_local::Database> open_database(const std::filesystem::path& folder, bool may_create) {
  std::unique_ptr<durable_local::Database> database;
  io::run_blocking([&] { database = std::make_unique<FileDatabase>(folder, may_create); });
  return database;
}

}  // namespace ebb::modules::durable_journal_file
