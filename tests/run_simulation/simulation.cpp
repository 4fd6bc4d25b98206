#include "tests/run_simulation/simulation.hpp"

#include <algorithm>

#include "tests/run_simulation/customer.hpp"
#include "tests/run_simulation/oracle.hpp"
#include "tests/run_simulation/steady_clock.hpp"

namespace ebb::simulation::runs {
namespace {

constexpr std::uint64_t kSeedsOfAProduct = 10;
constexpr Millis kCustomersArrive{2000};
constexpr Millis kLongestStorm{6000};
constexpr Millis kLongestTurn{600};
constexpr Millis kTimeToComeToRest{120'000};

Weather any_weather(Stage& stage) {
  const auto rate = [&](int highest) { return stage.chance(45) ? 0 : 1 + stage.below(highest); };
  return {.crash = rate(4),
          .freeze = rate(4),
          .freeze_at_the_wire = rate(100),
          .queue_at_the_wire = rate(60),
          .store_fault = rate(12),
          .store_stall = rate(8),
          .partner_fault = rate(250),
          .shutdown = rate(80)};
}

/// What happens to the whole fleet, per thousand turns of the director.
struct Upheavals {
  int deploy = 0;
  /// In per cent, how many of the deploys may hold runs.
  int unfit = 0;
  int store_down = 0;
  int journal_deleted = 0;
  int ledger_replaced = 0;
};

Upheavals any_upheavals(Stage& stage) {
  const auto rate = [&](int percent_of_seeds, int rate) { return stage.chance(percent_of_seeds) ? rate : 0; };
  return {rate(80, 250), rate(50, 50), rate(30, 100), rate(10, 80), rate(10, 80)};
}

class Simulation {
 public:
  Simulation(std::uint64_t seed, bool tell_story, Product& product)
      : stage_{std::make_shared<Stage>(seed, tell_story)}, product_{product} {}

  Verdict run() {
    for (int count = 2 + stage_->below(3); count > 0; --count) stage_->spawn([this] { be_a_customer(); });
    stage_->spawn([this] { direct(); });
    stage_->run();
    return stage_->take_verdict();
  }

 private:
  void be_a_customer() {
    stage_->sleep(stage_->up_to(kCustomersArrive));
    Customer& customer = customers_.emplace_back(*stage_, world_, fleet_, product_);
    while (!has_ended_) {
      ++customers_at_work_;
      customer.take_a_turn();
      --customers_at_work_;
      stage_->sleep(stage_->up_to(kLongestTurn));
    }
  }

  void direct() {
    storm();
    stage_->calm();
    stage_->note("calm", "");
    for (Customer& customer : customers_) customer.calm_down();
    // By then no freeze, outage or write that was held up is left.
    for (const Millis clear = stage_->uptime() + kLongestFreeze; stage_->uptime() <= clear;) take_a_turn();
    if (comes_to_rest()) mend();
    has_ended_ = true;
    fleet_.kill_all();
  }

  void storm() {
    for (const Millis end = kCustomersArrive + stage_->up_to(kLongestStorm); stage_->uptime() <= end;) {
      if (stage_->fault(upheavals_.deploy)) fleet_.deploy(any_release(stage_->chance(upheavals_.unfit)));
      if (stage_->fault(upheavals_.store_down)) fleet_.take_down_a_store();
      if (stage_->fault(upheavals_.journal_deleted)) fleet_.delete_journal();
      if (stage_->fault(upheavals_.ledger_replaced)) fleet_.replace_ledger();
      take_a_turn();
    }
  }

  /// Takes away what may have held or listed runs. Those that it cannot help are then cancelled.
  void mend() {
    if (fleet_.release().number() >= kOrdinaryPlans) fleet_.deploy(any_release(false));
    if (stage_->chance(50)) fleet_.restore_journal();
    if (!comes_to_rest()) return;
    for (Customer& customer : customers_) customer.lose_patience();
    comes_to_rest(true);
  }

  bool comes_to_rest(bool must_all_end = false) {
    for (const Millis end = stage_->uptime() + kTimeToComeToRest;; take_a_turn()) {
      Judgement judgement = fleet_.is_steady() && customers_at_work_ == 0
                                ? judge(stage_, world_, product_, fleet_)
                                : Judgement{"a process never settled"};
      if (must_all_end && std::ranges::any_of(judgement.fates, is_live))
        judgement.breach = "a held run never ended";
      if (judgement.breach.empty()) {
        for (const std::string& fate : judgement.fates) stage_->note("at rest: " + fate, "");
        return true;
      }
      if (stage_->uptime() < end || customers_at_work_ > 0) continue;
      stage_->broken(judgement.breach);
      return false;
    }
  }

  static bool is_live(const std::string& fate) {
    return fate.starts_with("held") || fate.starts_with("queued");
  }

  void take_a_turn() {
    stage_->sleep(stage_->up_to(kLongestTurn));
    fleet_.look_after();
  }

  Release& any_release(bool unfit) {
    return product_.releases()[unfit ? kOrdinaryPlans + stage_->below(2) : stage_->below(kOrdinaryPlans)];
  }

  std::shared_ptr<Stage> stage_;
  SteadyClockOnStage clock_{*stage_};
  Product& product_;
  Weather weather_ = any_weather(*stage_);
  Upheavals upheavals_ = any_upheavals(*stage_);
  World world_{*stage_, product_};
  Fleet fleet_{stage_, weather_, world_, product_};
  std::deque<Customer> customers_;
  int customers_at_work_ = 0;
  bool has_ended_ = false;
};

}  // namespace

Verdict Simulator::simulate(std::uint64_t seed, bool tell_story) {
  if (!product_ || seed_of_product_ != seed / kSeedsOfAProduct) {
    seed_of_product_ = seed / kSeedsOfAProduct;
    product_ = std::make_unique<Product>(seed_of_product_);
  }
  Verdict verdict = Simulation{seed, tell_story, *product_}.run();
  if (tell_story) verdict.story.insert(0, product_->describe());
  return verdict;
}

}  // namespace ebb::simulation::runs
