// The journal in a folder: one SQLite database, whose write-ahead log lets concurrent runs share each sync
// and drops a torn last write.
#include <algorithm>
#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "db/sqlite.hpp"
#include "io/descriptor.hpp"
#include "kernel/modules.hpp"
#include "ledger/stores/group_commit.hpp"
#include "modules/durable-local/store.hpp"

namespace ebb::modules::durable_journal_file {
namespace {

using durable_local::kJournalFormat;
using durable_local::Statement;

constexpr std::string_view kDatabase = "journal.db";
constexpr int kApplicationId = 0x4562624a;  // "EbbJ"

Error foreign_layout(const std::filesystem::path& folder, std::string_view problem) {
  return {"ERR_DURABLE_JOURNAL_FORMAT",
          fmt::format("{} is not a journal that this Ebb can use: {}. Nothing was changed", folder.string(),
                      problem),
          {.data = Map{{"final", true}}}};
}

/// Refuses a folder that has no database but other files, which may be another runtime's runs.
void require_own_folder(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kDatabase) || name.starts_with('.') || name == "lost+found") continue;
    if (std::filesystem::exists(folder / kDatabase)) return;
    throw foreign_layout(folder,
                         fmt::format("it holds '{}' and no {}, so its layout is another's, perhaps Telo's. "
                                     "Finish those runs there, and give Ebb an empty folder",
                                     name, kDatabase));
  }
}

class FileJournal final : public durable_local::Store {
 public:
  explicit FileJournal(ResourceContext& ctx)
      : Store{ctx,
              {.now = "CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER)",
               .bytes_type = "BLOB",
               .table_options = "WITHOUT ROWID"}},
        folder_{ctx.config()["directory"].text()} {}

  Chain init(ResourceContext& ctx) override {
    return renewing_claims(ctx.effect("open the journal",
                                      [this](Steps& steps) {
                                        steps.yield([this] { io::run_blocking([this] { close(); }); });
                                        io::run_blocking([this] { open(); });
                                      }),
                           ctx);
  }

 private:
  struct Job {
    std::span<const Statement> batch;
    std::vector<Rows> results{};
  };

  void open() {
    require_own_folder(folder_);
    database_.emplace(folder_ / kDatabase);
    is_empty();  // before anything is written
    database_->use_wal();
    database_->transaction([this] {
      if (!is_empty()) return;
      database_->run_script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {};", schema(),
                                        kApplicationId, kJournalFormat));
    });
    commits_.emplace([this](std::span<Job* const> jobs) { commit_jobs(jobs); },
                     [](const Error& error) { return error.code().starts_with("SQLITE_CONSTRAINT"); });
    // Each process that uses the journal shares a lock on the folder. One that is alone knows all claims
    // dead.
    lock_ = io::Descriptor{io::check_system_call(::open(folder_.c_str(), O_RDONLY | O_CLOEXEC), "open")};
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) expire_all_claims();
    io::check_system_call(flock(lock_.get(), LOCK_SH), "flock");
  }

  void close() {
    commits_.reset();
    prepared_.clear();
    database_.reset();
    lock_ = {};
  }

  /// Throws for a database that is neither empty nor a journal in our format.
  bool is_empty() {
    const Value found = database_->query(R"(SELECT application_id AS id, user_version AS format,
        (SELECT count(*) FROM sqlite_schema) AS objects FROM pragma_application_id, pragma_user_version)")[0];
    if (found["objects"] == 0) return true;
    if (found["id"] != kApplicationId) throw foreign_layout(folder_, "its journal.db is some other database");
    if (found["format"] == kJournalFormat) return false;
    throw foreign_layout(folder_, fmt::format("its format is {}, and this Ebb knows {}; upgrade Ebb",
                                              found["format"].as_int(), kJournalFormat));
  }

  std::vector<Rows> execute(std::span<const Statement> batch) override {
    Job job{batch};
    commits_->submit(job);
    return std::move(job.results);
  }

  void commit_jobs(std::span<Job* const> jobs) {
    database_->transaction([&] {
      for (Job* job : jobs) {
        job->results.clear();
        for (const Statement& statement : job->batch) job->results.push_back(rows_of(statement));
      }
    });
  }

  Rows rows_of(const Statement& statement) {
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

void install(kernel::Modules& modules) {
  modules.add_controller<FileJournal>("durable-journal-file/Journal");
}

}  // namespace ebb::modules::durable_journal_file
