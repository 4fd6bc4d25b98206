// What the kinds that extend Local.Journal share. They supply the database.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "ebb/controller.hpp"
#include "modules/durable-local/journal/clock.hpp"
#include "modules/durable-local/steward.hpp"

namespace ebb::modules::durable_local {

/// A database, with its clock and its store.
struct OpenJournal {
  explicit OpenJournal(std::unique_ptr<Database> opened)
      : database{std::move(opened)}, clock{*database}, store{*database, [this] { return clock.time(); }} {}

  std::unique_ptr<Database> database;
  JournalClock clock;
  Store store;
};

class JournalResource : public Controller {
 public:
  /// Unwinding it waits for every execution, so none outlives its journal.
  Chain init(ResourceContext& ctx) final;

  Store& store() { return journal_->store; }
  /// The application's. Null if it does not import Effect.
  ledger::Core* ledger() const;
  /// The first call binds the journal to the ledger, and puts it under the ledger's lease.
  const Site& site();

  /// Until the inverse, the workflow is one of this journal's.
  Inverse add_workflow(const std::string& name, Versions& versions);
  Deployment deployment();
  /// At start-up. Returns what stops its steward.
  Inverse start();

 protected:
  explicit JournalResource(ResourceContext& ctx) : ctx_{ctx} {}
  virtual std::unique_ptr<Database> open() = 0;

 private:
  bool has_work_here();
  void close();

  ResourceContext& ctx_;
  std::optional<OpenJournal> journal_;
  io::Mutex preparing_;
  std::atomic<bool> has_site_ = false;
  std::optional<ledger::LoneLease> lone_lease_;
  std::optional<Site> site_;
  std::mutex workflows_mutex_;
  std::multimap<std::string, Versions*> workflows_;
};

}  // namespace ebb::modules::durable_local
