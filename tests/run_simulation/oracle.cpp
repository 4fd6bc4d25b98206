#include "tests/run_simulation/oracle.hpp"

#include <algorithm>

#include "ledger/operator/operator.hpp"
#include "tests/run_simulation/place.hpp"
#include "tests/run_simulation/wholeness.hpp"

namespace ebb::simulation::runs {
namespace {

using ledger::Attention;

constexpr Attention kOfTheRun = ledger::kRunHeld | ledger::kRunMissing;
constexpr Attention kOfReceipts =
    ledger::kUnknownOutcome | ledger::kUnfinishedRollback | ledger::kHandlerUnavailable;

/// Ends the judging of a run.
struct Breach {
  std::string how;
};

void require(bool holds, std::string_view otherwise) {
  if (!holds) throw Breach{std::string{otherwise}};
}

class RunOracle {
 public:
  RunOracle(World& world, Product& product, const Fleet& fleet, const ledger::Operator& person,
            const Run& run)
      : world_{world}, product_{product}, fleet_{fleet}, person_{person}, run_{run} {}

  /// Its fate. Throws a Breach.
  std::string judge() {
    if (!stored_) return run_.journal == world_.journal ? throw Breach{"was never started"} : "never started";
    if (auto tree = world_.ledger->direct->load(stored_->tree)) head_ = std::move(tree->head);
    check_tree_is_at_rest();
    if (run_.journal != world_.journal) return judge_missing();
    require(!has(ledger::kRunMissing), "is listed as missing, but is there");
    require(stored_->owner.empty(), "is still being executed");
    return stored_->has_ended() ? judge_ended() : judge_live();
  }

 private:
  bool has(Attention attention) const { return head_ && (head_->summary.attention & attention) != 0; }
  bool has_lost_receipts() const {
    return run_.ledger_of_receipts && run_.ledger_of_receipts != world_.ledger;
  }
  std::string_view gone_action() const { return fleet_.release().plan().gone_action; }

  /// Only a person can settle an unguarded action, or one that late news has put back in doubt. Only another
  /// release can undo one that is gone.
  bool has_reason_to_be_listed(std::string_view around) const {
    if (has(ledger::kUnknownOutcome) && world_.trees_with_late_news.contains(head_->id)) return true;
    return std::ranges::any_of(run_.calls, [&](const std::string& place) {
      const std::string_view action = product_.step_at(place).action;
      return is_within(place, around) && (action == kUnguardedAction || action == gone_action());
    });
  }
  bool is_listed(const std::string& place) const {
    return has(kOfReceipts) && has_reason_to_be_listed(outermost_of(place));
  }

  void check_tree_is_at_rest() const {
    if (!head_) return require(run_.changes.empty() || has_lost_receipts(), "made changes, and has no scope");
    require(head_->owner.empty(), "has a scope that is still in hand");
    const auto needs_gone_action = [this](const std::string& handler) {
      return handler.substr(0, handler.find('@')) == gone_action();
    };
    require(!head_->summary.due_at || std::ranges::any_of(head_->summary.needs, needs_gone_action),
            "has a scope that is still due");
    require(!has(~(kOfTheRun | kOfReceipts)) && (!has(kOfReceipts) || has_reason_to_be_listed(run_.id)),
            "is listed without a cause: " + head_->summary.reason);
  }

  std::string judge_missing() const {
    if (has_lost_receipts()) return "lost with both stores";
    if (has(ledger::kRunMissing)) return "listed as missing";
    require(!head_ || head_->summary.status != ledger::ScopeStatus::Open,
            "is missing, and its scope is not listed");
    check_boundaries();
    return "missing, with nothing at stake";
  }

  std::string judge_live() const {
    require(stored_->status != "cancelling", "is still being cancelled");
    if (stored_->held.empty()) {
      require(stored_->status == "queued" && is_queue_blocked(), "is still " + stored_->status);
      require(!has(ledger::kRunHeld) || run_.round > 0, "is listed as held, but is not");
      return has(ledger::kRunHeld) ? "queued by a retry, and exempt: still listed as held"
                                   : "queued behind held runs";
    }
    // The scope of a run that was missing with nothing at stake stays closed until the run goes on.
    const bool is_out_of_sight = !head_ || (head_->summary.status == ledger::ScopeStatus::Closed &&
                                            run_.standing_within(run_.id).empty());
    require(is_out_of_sight || has(ledger::kRunHeld), "is held, and its scope is not listed");
    if (stored_->workflow != fleet_.release().workflow()) return "held for its workflow";
    if (run_.first_ledger != world_.ledger) return "held for its receipts";
    require(needs_gone_action(), "is held without a cause: " + stored_->held);
    return "held for an action";
  }

  bool needs_gone_action() const {
    return !gone_action().empty() && std::ranges::any_of(product_.releases(), [this](Release& release) {
      return release.versions().today().id == stored_->version && release.plan().uses(gone_action());
    });
  }

  bool is_queue_blocked() const {
    const auto blocks = [this](const Run& other) {
      const std::optional<StoredRun> stored = world_.journal->find(other.id);
      return stored && stored->workflow == stored_->workflow && !stored->held.empty();
    };
    return fleet_.max_live_runs() && std::ranges::count_if(world_.runs(), blocks) >= fleet_.max_live_runs();
  }

  std::string judge_ended() const {
    require(!has(ledger::kRunHeld), "has ended, and is listed as held");
    require(!run_.cancel_was_taken || stored_->status == "cancelled", "went on after it was cancelled");
    check_no_scope_is_open();
    check_waits();
    check_finally();
    if (has_lost_receipts()) return "exempt: ended, and its ledger is lost";
    check_boundaries();
    if (stored_->status == "completed")
      require(wholeness_.holds_for_the_run(), "is completed, but did not do what its steps say");
    if (has(kOfReceipts)) return stored_->status + ", and listed";
    if (stored_->status == "failed") return "failed with " + stored_->error_code;
    return stored_->status + (run_.round > 0 ? " after a retry" : "");
  }

  void check_no_scope_is_open() const {
    if (!head_) return;
    const Value shown = person_.show(head_->id);
    for (const Value& scope : shown["scopes"].as_list()) {
      require(scope["status"] != "open", "has ended, and left a scope open");
      require(scope["status"] != "rolling_back" || has(kOfReceipts), "has a rollback that never ended");
    }
  }

  void check_boundaries() const {
    for (const std::string& place : product_.places_of(Step::Kind::Boundary, run_.id)) {
      require(run_.standing_within(place).empty() || wholeness_.holds_at(place) || is_listed(place),
              fmt::format("has {} neither kept, undone nor listed", place));
    }
  }

  void check_waits() const {
    if (run_.round > 0) return;
    for (const auto& [token, wait] : run_.waits) {
      for (std::int64_t index = 0; const Event& event : wait.events) {
        require(!event.was_delivered || (!wait.was_missed && wait.heard.value_or(index) == index),
                fmt::format("lost an event that was delivered to {}", token));
        ++index;
      }
    }
  }

  void check_finally() const {
    // One that is cancelled while it cannot go on ends without.
    if (stored_->status == "cancelled" && (world_.had_unfit_release || run_.first_ledger != world_.ledger))
      return;
    for (const std::string& place : product_.places_of(Step::Kind::Guard, run_.id)) {
      require(!run_.has_probed(place, "entered") || run_.has_probed(place, "left"),
              fmt::format("skipped the `finally` of {}", place));
    }
  }

  World& world_;
  Product& product_;
  const Fleet& fleet_;
  const ledger::Operator& person_;
  const Run& run_;
  std::optional<StoredRun> stored_ = run_.journal->find(run_.id);
  std::optional<ledger::Head> head_;
  Wholeness wholeness_{world_, product_, run_, std::bind_front(&RunOracle::is_listed, this)};
};

}  // namespace

Judgement judge(const std::shared_ptr<Stage>& stage, World& world, Product& product, const Fleet& fleet) {
  ledger::Core core{world.ledger->direct, simulated_options(stage)};
  const ledger::Operator person{core};
  Judgement judgement;
  for (const Run& run : world.runs()) {
    try {
      judgement.fates.push_back(RunOracle{world, product, fleet, person, run}.judge());
    } catch (const Breach& breach) {
      return {fmt::format("{} {}", run.id, breach.how)};
    }
  }
  return judgement;
}

}  // namespace ebb::simulation::runs
