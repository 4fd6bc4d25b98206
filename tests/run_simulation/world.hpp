// The truth: what each run was asked to do, what it did to the outside, and what gave it a reason to fail.
// Its methods check what can be told at once.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "tests/run_simulation/product.hpp"
#include "tests/run_simulation/shared_journal.hpp"
#include "tests/simulation/harness/faulty_store.hpp"

namespace ebb::simulation::runs {

/// All that a partner did under one idempotency key.
struct Change {
  std::string place;
  /// How often its run had been retried when it was made.
  int round = 0;
  bool stands = true;
};

struct Event {
  /// Of its sends, those that are not known to have been refused.
  int live_sends = 0;
  bool was_delivered = false;
};

struct Wait {
  std::optional<Millis> opened;
  /// The payload of each is its index.
  std::deque<Event> events;
  /// In this round.
  std::optional<std::int64_t> heard;
  bool was_missed = false;
};

struct Run {
  std::string id;
  Millis wanted_at;
  SharedJournal* journal = nullptr;
  /// The ledger of the time when it was admitted, and that of its first action.
  const SharedStore* first_ledger = nullptr;
  const SharedStore* ledger_of_receipts = nullptr;

  /// By their keys.
  std::map<std::string, Change> changes{};
  /// By their tokens.
  std::map<std::string, Wait> waits{};
  /// The places of the actions that it has called, sent or not.
  std::set<std::string> calls{};
  /// When it first told the test each thing, by "PLACE WHAT".
  std::map<std::string, Millis> probes{};

  int round = 0;
  /// The last round in which something went wrong at each place.
  std::map<std::string, int> troubles{};
  /// Whether each step that was asked refuses in this round.
  std::map<std::string, bool> refusals{};
  bool cancel_was_asked = false;
  bool cancel_was_taken = false;

  bool has_probed(const std::string& place, std::string_view what) const;
  /// The places of the changes that stand.
  std::vector<std::string> standing_within(std::string_view place) const;
};

class World {
 public:
  World(Stage& stage, Product& product) : stage_{stage}, product_{product} {}

  /// The stores that processes are given now.
  SharedJournal* journal = nullptr;
  SharedStore* ledger = nullptr;
  /// A release that may hold runs has been deployed.
  bool had_unfit_release = false;
  std::set<std::string> trees_with_late_news;

  Run& new_run();
  Run& run_at(std::string_view place);
  std::deque<Run>& runs() { return runs_; }

  void note_happening(const Happening& happening, const Machine& writer);
  void note_trouble(const std::string& place);
  /// Whether something went wrong in the workflow's own step that has the place, or in the run if that is
  /// all that it names.
  bool has_cause_to_fail(const Run& run, std::string_view place, int since_round) const;
  /// It is decided when first asked, and again after a retry.
  bool refuses(const std::string& place);

  // What partners do.
  void make(const std::string& place, const std::string& key);
  void undo(const std::string& place, const std::string& key);
  /// Throws if the step is to fail.
  void probe(const std::string& place, std::string_view what, const Value& detail);

 private:
  void check_writer(const Happening& happening, const Machine& writer);
  void check_end(const Run& run, std::string_view status);
  void check_hold(const Run& run);
  void hear(Run& run, const std::string& place, const Value& payload);

  Stage& stage_;
  Product& product_;
  std::deque<Run> runs_;
  int refusal_rate_ = stage_.chance(25) ? 0 : stage_.below(25);
};

}  // namespace ebb::simulation::runs
