// The store in one SQLite file. Every change joins a group commit on one connection; reads have their own.
#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>

#include <fmt/format.h>

#include "db/postgres_url.hpp"
#include "ebb/error.hpp"
#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "ledger/meters.hpp"
#include "ledger/stores/formats.hpp"
#include "ledger/stores/group_commit.hpp"
#include "ledger/stores/open.hpp"
#include "ledger/stores/sqlite/file.hpp"
#include "ledger/stores/sqlite/unfiled.hpp"

namespace ebb::ledger {
namespace {

class SqliteStore final : public Store {
  using Session = sqlite::Session;
  /// A change may run again after its transaction was rolled back, so it assigns its results.
  using Work = std::function<void(const Session&)>;

 public:
  SqliteStore(const std::string& path, const OpenOptions& options)
      : path_{path},
        environment_{options.environment},
        patience_{options.patience},
        file_{path, options.create},
        format_{file_.read_format()},
        locks_{file_.real_path() + "-owners"},
        commits_{[this](std::span<const Work* const> changes) { commit(changes); }, blames_a_change} {}

  void upgrade() {
    if (format_ == kFormatVersion) return;
    upgrade_once_alone(path_, patience_, [&] {
      std::size_t live_owners = 0;
      const auto try_upgrade = [&](const Session& session) {
        const std::int64_t format = file_.read_format();
        live_owners = format == kFormatVersion ? 0 : sqlite::upgrade_if_alone(session, unfiled_, format);
      };
      submit(try_upgrade, 0);
      return live_owners;
    });
    format_ = kFormatVersion;
  }

  std::string name() const override { return path_; }

  std::string identity() override {
    std::string id;
    if (format_ >= 2)
      read([&](const Session& session) { id = session.texts("SELECT id FROM identity").at(0); });
    return id;
  }

  Time join(const std::string& owner, Millis lease) override {
    Time joined;
    change([&](const Session& session) {
      file_.read_format();  // a newer Ebb may have upgraded it since it was opened
      const LockPlace lock = locks_.hold(owner);
      joined = session.now;
      session.run("INSERT OR REPLACE INTO owners VALUES (?, ?, ?, ?, ?, NULL, NULL, 0)",
                  {owner, time_column(joined + lease), lock.inode, lock.offset, lease.count()});
    });
    return joined;
  }

  std::optional<Time> renew(const std::string& owner, Millis lease) override {
    std::optional<Time> renewed;
    change([&](const Session& session) {
      session.run("UPDATE owners SET expires_at = ?, lease = ? WHERE id = ?",
                  {time_column(session.now + lease), lease.count(), owner});
      renewed = sqlite::has_owner(session, owner) ? std::optional{session.now} : std::nullopt;
    });
    if (!renewed) locks_.release(owner);
    return renewed;
  }

  void leave(const std::string& owner) override {
    // First, so that the others see it gone even if the change fails.
    locks_.release(owner);
    change([&](const Session& session) { sqlite::remove_owner(session, owner); });
  }

  void serve(const std::string& owner, const Service& service) override {
    change([&](const Session& session) {
      session.run("UPDATE owners SET namespace = ?, journals = ?, runs_worker = ? WHERE id = ?",
                  {service.name_space, names_column(service.journals), service.runs_worker ? 1 : 0, owner});
    });
  }

  std::size_t workers(const std::optional<std::string>& name_space) override {
    std::size_t count = 0;
    read([&](const Session& session) { count = sqlite::count_workers(session, name_space, format_); });
    return count;
  }

  std::set<std::string> served_journals(const std::string& name_space) override {
    std::set<std::string> journals;
    if (format_ >= 2)
      read([&](const Session& session) { journals = sqlite::served_journals(session, name_space); });
    return journals;
  }

  std::vector<WriteResult> write(std::span<const Write> writes) override {
    const auto encoded = with_store_errors(path_, [&] { return encode_writes(writes); });
    std::vector<WriteResult> results(writes.size());
    const auto apply_all = [&](const Session& session) {
      std::ranges::transform(encoded, results.begin(), [&](const EncodedWrite& write) {
        return sqlite::write(session, unfiled_, write);
      });
    };
    submit(std::cref(apply_all), encoded_size(encoded));
    return results;
  }

  void post_news(const std::string& tree, const News& news) override {
    change([&](const Session& session) { sqlite::post_news(session, tree, news); });
  }

  ClaimResult claim(const std::string& owner, const std::string& tree) override {
    ClaimResult result{};
    change([&](const Session& session) { result = sqlite::claim(session, owner, tree); });
    return result;
  }

  std::vector<std::string> claim_due(const std::string& owner, const DueQuery& query) override {
    bool idle = true;
    read([&](const Session& session) {
      idle = sqlite::lapsed_owners(session).empty() &&
             sqlite::due_trees(session, {query.name_space, query.handlers, 1, query.queue}).empty() &&
             !(query.queue.empty() && sqlite::has_clock_stepped_back(session));
    });
    std::vector<std::string> trees;
    if (!idle) change([&](const Session& session) { trees = sqlite::claim_due(session, owner, query); });
    return trees;
  }

  std::vector<std::string> due_queues(const std::string& name_space) override {
    std::vector<std::string> queues;
    read([&](const Session& session) { queues = sqlite::due_queues(session, name_space); });
    return queues;
  }

  std::vector<std::string> owned_by(const std::string& owner) override {
    std::vector<std::string> trees;
    read([&](const Session& session) { trees = sqlite::owned_by(session, owner); });
    return trees;
  }

  void give_up(const std::string& owner, const std::string& tree, const Summary& summary) override {
    change([&](const Session& session) { sqlite::give_up(session, owner, tree, summary); });
  }

  std::optional<StoredTree> load_from(const std::string& tree, std::int64_t sequence) override {
    std::optional<StoredTree> stored;
    read([&](const Session& session) { stored = sqlite::load_from(session, tree, sequence); });
    return stored;
  }

  std::vector<Head> list(const ListQuery& query) override {
    std::vector<Head> heads;
    read([&](const Session& session) { heads = sqlite::list(session, query); });
    return heads;
  }

  std::optional<KeyBinding> find_key(const std::string& key) override {
    std::optional<KeyBinding> binding;
    if (format_ >= 2) read([&](const Session& session) { binding = sqlite::find_key(session, key); });
    return binding;
  }

  bool bind_key(const std::string& key, const KeyBinding& binding, const std::string& replaced) override {
    bool is_bound = false;
    submit([&](const Session& session) { is_bound = sqlite::bind_key(session, key, binding, replaced); }, 0);
    return is_bound;
  }

  Pruned prune(const std::string& name_space, Time before, std::size_t limit) override {
    Pruned pruned;
    change([&](const Session& session) { pruned = sqlite::prune(session, name_space, before, limit); });
    return pruned;
  }

  std::vector<std::string> forget(const std::string& name_space, Time before,
                                  std::span<const OldTree> trees) override {
    std::vector<std::string> deleted;
    change([&](const Session& session) { deleted = sqlite::forget(session, name_space, before, trees); });
    return deleted;
  }

 private:
  static constexpr std::size_t kMostReaders = 4;

  /// A lock or a sync fails all of a batch alike, and takes long to fail again.
  static bool blames_a_change(const Error& error) {
    return error.code() != "SQLITE_BUSY" && !error.in_doubt();
  }

  Session session_on(db::Sqlite& database) const {
    return {database, locks_, std::chrono::floor<Millis>(environment_->now()), format_};
  }

  void submit(const Work& work, std::size_t bytes) {
    with_store_errors(path_, [&] { commits_.submit(work, bytes); });
  }

  /// For any change but a write or a key. It finds every tree in `trees`.
  void change(const Work& work) {
    upgrade();
    const auto after_filing = [&](const Session& session) {
      unfiled_.file(session);
      work(session);
    };
    submit(after_filing, 0);
  }

  void commit(std::span<const Work* const> changes) {
    const io::Deadline started = io::Clock::now();
    try {
      file_.transaction([&] {
        const Session session = session_on(file_.database());
        require_own_commits(session);
        unfiled_.catch_up(session);
        for (const Work* work : changes) (*work)(session);
        if (unfiled_.is_full()) unfiled_.file(session);
      });
    } catch (...) {
      unfiled_ = {};
      throw;
    }
    committed_position_ = unfiled_.last_position();
    count_commit(started, changes.size());
  }

  /// A backup that is restored through SQLite leaves the files in order. Once it is seen, nothing is
  /// committed again.
  void require_own_commits(const Session& session) {
    const std::int64_t last =
        session.number("SELECT max(position, coalesce((SELECT max(position) FROM entries), 0)) FROM filed");
    if (last >= committed_position_) return;
    committed_position_ = INT64_MAX;
    throw Error{kStoreUnavailable,
                fmt::format("The ledger '{}' has lost entries that this process committed, as when a backup "
                            "is restored under it. Restart the process.",
                            path_)};
  }

  void read(const Work& work) {
    reader_permits_.acquire();
    const std::unique_ptr<io::Semaphore, void (*)(io::Semaphore*)> permit{
        &reader_permits_, [](io::Semaphore* permits) { permits->release(); }};
    with_store_errors(path_, [&] { io::run_blocking([&] { read_on_this_thread(work); }); });
  }

  /// A connection whose work fails is closed, which also ends its transaction.
  void read_on_this_thread(const Work& work) {
    file_.require_in_place();  // or a new reader would open another file than the writer's
    std::unique_ptr<db::Sqlite> reader = take_reader();
    reader->run("BEGIN");
    work(session_on(*reader));
    reader->run("COMMIT");
    const std::lock_guard lock{readers_mutex_};
    idle_readers_.push_back(std::move(reader));
  }

  std::unique_ptr<db::Sqlite> take_reader() {
    std::unique_lock lock{readers_mutex_};
    if (idle_readers_.empty()) {
      lock.unlock();
      return std::make_unique<db::Sqlite>(file_.real_path(),
                                          db::SqliteOptions{.access = db::SqliteOptions::Access::ReadOnly});
    }
    std::unique_ptr<db::Sqlite> reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
    return reader;
  }

  std::string path_;
  std::shared_ptr<Environment> environment_;
  Millis patience_;
  LedgerFile file_;  // closed after the readers, as only a writer can remove the log
  std::atomic<std::int64_t> format_;
  OwnerLocks locks_;
  // These two are used only within a commit.
  sqlite::UnfiledTrees unfiled_;
  std::int64_t committed_position_ = 0;
  io::Semaphore reader_permits_{kMostReaders};
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<db::Sqlite>> idle_readers_;
  GroupCommit<const Work> commits_;
};

}  // namespace

std::shared_ptr<Store> open_sqlite_store(const std::string& path, const OpenOptions& options) {
  // The text is not repeated, because a mistyped URL may hold a password.
  if (path.empty() || path == ":memory:" || db::looks_like_url(path) ||
      path.find('\0') != std::string::npos) {
    throw Error{kStoreMissing,
                "The ledger's location is not one that Ebb knows. Give a file's path, a URL that starts with "
                "postgres://, or the word 'memory'."};
  }
  std::shared_ptr<SqliteStore> store;
  with_store_errors(path,
                    [&] { io::run_blocking([&] { store = std::make_shared<SqliteStore>(path, options); }); });
  if (options.upgrade) store->upgrade();
  return store;
}

}  // namespace ebb::ledger
