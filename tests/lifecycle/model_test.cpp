// Random chains, failures, deferrals, disposals and shutdowns, against a model of the spec.
#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "ebb/chain.hpp"

namespace ebb {
namespace {

/// One thing that a body does.
struct Act {
  enum class Type : std::uint8_t { Allocate, Fail, Shutdown };
  Type type;
  int id;
};

struct PlannedStep {
  bool iterator;
  /// The single form has at most one.
  std::vector<Act> acts;
};
using Plan = std::vector<PlannedStep>;

bool refuses(int id) { return id % 7 == 0; }

/// What can be seen from outside. A positive event is an allocation, and a negative one its inverse.
struct Observed {
  std::vector<int> events;
  std::vector<std::string> outcomes;
};

class LifecycleModel {
 public:
  Observed seen;

  void open_frame() { frames_.emplace_back(); }

  void execute(const Plan& plan, bool performed) {
    std::vector<int> allocated;
    const auto outcome = interpret(plan, !performed && shutting_down_, allocated);
    seen.outcomes.push_back(outcome);
    if (performed && outcome == "ok") performed_.push_back(allocated);
  }

  void dispose(std::size_t index) { undo_in_reverse(performed_[index]); }
  void unwind(std::size_t frame) {
    undo_in_reverse(frames_[frame]);
    frames_.erase(frames_.begin() + static_cast<std::ptrdiff_t>(frame));
  }
  void close() {
    std::vector<int> all;
    for (const auto& frame : frames_) all.insert(all.end(), frame.begin(), frame.end());
    undo_in_reverse(all);
    frames_.clear();
  }

 private:
  std::string interpret(const Plan& plan, bool stopped, std::vector<int>& allocated) {
    for (const auto& step : plan) {
      if (stopped || frames_.empty()) return "ERR_EFFECT_SCOPE_CLOSED";
      for (const auto& act : step.acts) {
        if (act.type == Act::Type::Fail) return "FAILED";
        if (act.type == Act::Type::Shutdown) {
          stopped = shutting_down_ = true;
          continue;
        }
        seen.events.push_back(act.id);
        frames_.back().push_back(act.id);
        allocated.push_back(act.id);
        if (stopped) return "ERR_EFFECT_SCOPE_CLOSED";
      }
    }
    return "ok";
  }

  void undo_in_reverse(std::vector<int> ids) {
    std::ranges::reverse(ids);
    int refusals = 0;
    for (const int id : ids) {
      if (std::ranges::count(seen.events, -id) > 0) continue;
      seen.events.push_back(-id);
      refusals += refuses(id) ? 1 : 0;
    }
    seen.outcomes.push_back("refusals: " + std::to_string(refusals));
  }

  std::vector<std::vector<int>> frames_{{}};
  std::vector<std::vector<int>> performed_;
  bool shutting_down_ = false;
};

class LifecycleSubject {
 public:
  Observed seen;
  std::vector<EffectScope::Frame> frames;
  std::vector<Dispose> disposers;

  void open_frame() { frames.push_back(scope_.open_frame()); }

  void execute(const Plan& plan, bool performed) {
    try {
      if (performed) {
        disposers.push_back(chain_of(plan).perform().dispose);
      } else {
        scope_.run(chain_of(plan));
      }
      seen.outcomes.emplace_back("ok");
    } catch (const Error& error) {
      seen.outcomes.push_back(error.code());
    }
  }

  void dispose(std::size_t index) {
    try {
      disposers[index]();
      note_refusals(0);
    } catch (const Error& error) {
      note_refusals(error.code() == "REFUSED" ? 1 : error.data()["failures"].as_list().size());
    }
  }
  void unwind(std::size_t index) {
    note_refusals(scope_.unwind(frames[index]).size());
    frames.erase(frames.begin() + static_cast<std::ptrdiff_t>(index));
  }
  void close() {
    note_refusals(scope_.close().size());
    frames.clear();
  }
  bool closed() const { return scope_.closed(); }

 private:
  void note_refusals(std::size_t count) { seen.outcomes.push_back("refusals: " + std::to_string(count)); }

  Inverse act(const Act& act) {
    if (act.type == Act::Type::Fail) throw Error{"FAILED", ""};
    if (act.type == Act::Type::Shutdown) {
      scope_.interrupt();
      return {};
    }
    seen.events.push_back(act.id);
    return [this, id = act.id] {
      seen.events.push_back(-id);
      if (refuses(id)) throw Error{"REFUSED", ""};
    };
  }

  Chain chain_of(const Plan& plan) {
    Chain chain = scope_.empty_chain();
    for (const auto& step : plan) {
      const auto iterate = [&](Steps& steps) {
        for (const auto& planned : step.acts) {
          if (auto inverse = act(planned)) steps.yield(std::move(inverse));
        }
      };
      const auto single = [&] { return Done{step.acts.empty() ? Inverse{} : act(step.acts.front())}; };
      chain = step.iterator ? std::move(chain).effect("", iterate) : std::move(chain).effect("", single);
    }
    return chain;
  }

  EffectScope scope_{"subject"};
};

class LifecycleScenario {
 public:
  explicit LifecycleScenario(unsigned seed) : random_{seed} {}

  void check() {
    for (int i = 0; i < 40; ++i) operate();
    both([](auto& side) { side.close(); });
    ASSERT_EQ(subject_.seen.events, model_.seen.events);
    ASSERT_EQ(subject_.seen.outcomes, model_.seen.outcomes);
    for (const int event : subject_.seen.events)
      ASSERT_EQ(std::ranges::count(subject_.seen.events, -event), 1);
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  template <class Operation>
  void both(const Operation& operation) {
    operation(model_);
    operation(subject_);
  }

  Plan random_plan() {
    Plan plan(1 + below(3));
    for (auto& step : plan) {
      step.iterator = below(2) == 0;
      for (auto count = below(step.iterator ? 4 : 2); count > 0; --count) {
        const auto roll = below(100);
        const auto type = roll < 8 ? Act::Type::Fail : roll < 10 ? Act::Type::Shutdown : Act::Type::Allocate;
        step.acts.push_back({type, ++last_id_});
      }
    }
    return plan;
  }

  void operate() {
    const auto roll = below(100);
    if (roll < 50) {
      both([plan = random_plan(), roll](auto& side) { side.execute(plan, roll < 30); });
    } else if (roll < 68 && !subject_.closed()) {
      both([](auto& side) { side.open_frame(); });
    } else if (roll < 86 && !subject_.disposers.empty()) {
      both([index = below(subject_.disposers.size())](auto& side) { side.dispose(index); });
    } else if (roll < 99 && !subject_.frames.empty()) {
      // A deferral or a failed run unwinds one frame, which need not be the innermost.
      const auto index = below(subject_.frames.size());
      subject_.unwind(index);
      model_.unwind(index + 1);
    } else if (roll == 99) {
      both([](auto& side) { side.close(); });
    }
  }

  std::mt19937 random_;
  int last_id_ = 0;
  LifecycleModel model_;
  LifecycleSubject subject_;
};

TEST(LifecycleProperty, EveryInverseRunsOnceInTheSpecsOrder) {
  for (unsigned seed = 1; seed <= 500; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    ASSERT_NO_FATAL_FAILURE(LifecycleScenario{seed}.check());
  }
}

}  // namespace
}  // namespace ebb
