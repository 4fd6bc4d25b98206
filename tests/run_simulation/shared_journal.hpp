// The journal as all processes share it, and as the test reads it: by SQL of its own, with no engine between.
#pragma once

#include <functional>
#include <optional>

#include "tests/run_simulation/memory_database.hpp"
#include "tests/simulation/harness/chores.hpp"
#include "tests/simulation/harness/link.hpp"

namespace ebb::simulation::runs {

struct StoredRun {
  std::string id;
  std::string workflow;
  std::string status;
  std::string version;
  /// Each is empty if it has none.
  std::string held;
  std::string owner;
  std::string tree;
  std::string error_code;

  bool has_ended() const { return status == "completed" || status == "failed" || status == "cancelled"; }
};

/// Something that a batch did, as a trigger saw it.
struct Happening {
  /// "entry", "wait", "adopted", "held", "released", "retried", or the status with which the run ended.
  std::string what;
  std::string run;
  /// Who had the run then, if anyone.
  std::string owner;
  /// The path of an entry, the token of a wait, or why it is held.
  std::string detail;
};

class SharedJournal {
 public:
  using Listener = std::function<void(const Happening&, const Machine& writer)>;
  explicit SharedJournal(Listener listener);

  Server server{"journal", kJournalUnavailable};

  const engine::Dialect& dialect() const { return database_.dialect(); }
  std::vector<engine::Rows> execute(std::span<const engine::Query> batch, const Machine& writer);

  std::optional<StoredRun> find(const std::string& run);
  /// The tokens that the run awaits now.
  std::vector<std::string> open_waits(const std::string& run);
  /// The time at which the owner's lease ends. Nothing once it is removed.
  std::optional<ledger::Time> lease_end(const std::string& owner);

 private:
  MemoryDatabase database_;
  Listener listener_;
};

/// One process's way to it.
class FaultyDatabase final : public engine::Database {
 public:
  FaultyDatabase(Stage& stage, Machine& machine, SharedJournal& shared)
      : machine_{machine}, shared_{shared}, link_{stage, machine, shared.server} {}

  const engine::Dialect& dialect() const override { return shared_.dialect(); }
  std::string name() const override { return "the simulated journal"; }
  int format() override;
  bool try_upgrade() override { return true; }
  std::vector<engine::Rows> execute(std::span<const engine::Query> batch) override;

 private:
  Machine& machine_;
  SharedJournal& shared_;
  Link link_;
};

}  // namespace ebb::simulation::runs
