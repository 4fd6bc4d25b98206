#include "tests/simulation/simulation.hpp"

#include <algorithm>
#include <deque>

#include "ledger/stores/memory_store.hpp"
#include "tests/simulation/person.hpp"
#include "tests/simulation/promise.hpp"
#include "tests/simulation/saga.hpp"

namespace ebb::simulation {
namespace {

constexpr Millis kCallersArrive{1000};
constexpr Millis kLongestStorm{5000};
constexpr Millis kTimeToComeToRest{90'000};

Weather any_weather(Stage& stage) {
  const auto rate = [&](int highest) { return stage.chance(35) ? 0 : 1 + stage.below(highest); };
  return {.crash = rate(6),
          .freeze = rate(6),
          .freeze_at_the_wire = rate(150),
          .queue_at_the_wire = rate(100),
          .store_fault = rate(20),
          .partner_fault = rate(450),
          .missing_handler = rate(100),
          .shutdown = rate(200)};
}

class Simulation {
 public:
  Simulation(std::uint64_t seed, bool tell_story) : stage_{std::make_shared<Stage>(seed, tell_story)} {}

  Verdict run() {
    for (int count = 1 + stage_->below(3); count > 0; --count) running_.push_back(&start_process());
    for (int count = 2 + stage_->below(4); count > 0; --count) {
      ++callers_;
      stage_->spawn([this] { call(); });
    }
    stage_->spawn([this] { direct(); });
    stage_->run();
    return stage_->take_verdict();
  }

 private:
  Process& start_process() {
    return processes_.emplace_back(*stage_, weather_, world_, shared_, fmt::format("p{}", processes_.size()));
  }

  Process& any_process() {
    replace_the_dead();
    return *running_[stage_->below(static_cast<int>(running_.size()))];
  }

  void replace_the_dead() {
    for (Process*& process : running_) {
      if (ended_ || !process->machine().is_dead()) continue;
      // As on SQLite, where a file lock shows the death before the lease ends.
      if (deaths_show_at_once_) {
        for (const std::string& owner : process->machine().owners) store_->leave(owner);
      }
      process = &start_process();
    }
  }

  void call() {
    stage_->sleep(stage_->up_to(kCallersArrive));
    Saga saga{*stage_, world_};
    const std::optional<ScopeRef> scope = saga.run(awake(any_process()));
    if (scope && stage_->chance(20)) {
      stage_->sleep(stage_->up_to(kLease));
      saga.roll_back(awake(any_process()), *scope);
    }
    --callers_;
  }

  static Process& awake(Process& process) {
    process.machine().sleep({});
    return process;
  }

  void direct() {
    const Millis storm_ends = kCallersArrive + stage_->up_to(kLongestStorm);
    while (stage_->uptime() < storm_ends) {
      if (stage_->fault(weather_.shutdown)) any_process().shut_down();
      look_after_things();
    }
    stage_->calm();
    stage_->note("calm", "");
    for (Process* process : running_) {
      if (process->lacks_a_handler()) process->shut_down();
    }

    // Each process must have woken and had a turn at its chores: one may still owe the store its news.
    const Millis all_have_reported = stage_->uptime() + kLongestFreeze + kLease;
    for (;;) {
      look_after_things();
      if (!person_.is_busy() && stage_->uptime() > all_have_reported && is_at_rest()) break;
      if (stage_->uptime() < storm_ends + kTimeToComeToRest) continue;
      stage_->broken("the ledger never came to rest");
      break;
    }
    check_promise(*stage_, world_, what_is_shown());
    ended_ = true;
    for (Process* process : running_) process->machine().kill();
  }

  void look_after_things() {
    stage_->sleep(stage_->up_to(kLease));
    replace_the_dead();
    person_.read_the_list();
  }

  bool is_at_rest() const {
    const auto is_at_work = [](const ledger::Head& head) {
      return !head.owner.empty() || head.summary.due_at;
    };
    const auto is_on_the_way = [](const Order& order) { return order.on_the_way > 0; };
    return callers_ == 0 && std::ranges::none_of(store_->list({}), is_at_work) &&
           std::ranges::none_of(world_.orders(), is_on_the_way);
  }

  std::vector<ShownTree> what_is_shown() {
    std::vector<ShownTree> trees;
    for (const ledger::Head& head : store_->list({})) trees.push_back({head, person_.show(head.id)});
    return trees;
  }

  std::shared_ptr<Stage> stage_;
  Weather weather_ = any_weather(*stage_);
  bool deaths_show_at_once_ = stage_->chance(40);
  std::shared_ptr<ledger::Store> store_ = ledger::make_memory_store(stage_);
  World world_{*stage_};
  SharedStore shared_{.direct = store_,
                      .on_late_news = std::bind_front(&World::note_late_news, &world_),
                      .on_takeover = std::bind_front(&World::note_takeover, &world_)};
  Person person_{stage_, world_, store_, [this]() -> Process& { return any_process(); }};
  std::deque<Process> processes_;
  std::vector<Process*> running_;
  int callers_ = 0;
  bool ended_ = false;
};

}  // namespace

Verdict simulate(std::uint64_t seed, bool tell_story) { return Simulation{seed, tell_story}.run(); }

}  // namespace ebb::simulation
