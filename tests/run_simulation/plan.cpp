#include "tests/run_simulation/plan.hpp"

#include <algorithm>

namespace ebb::simulation::runs {
namespace {

using Kind = Step::Kind;

/// Enough for a replay to skip to a checkpoint.
constexpr int kTurnsOfALongLoop = 11;

bool any_uses(const Steps& steps, std::string_view action) {
  return std::ranges::any_of(
      steps, [&](const Step& step) { return step.action == action || any_uses(step.steps, action); });
}

void remove_uses(Steps& steps, std::string_view action) {
  std::erase_if(steps, [&](const Step& step) { return step.action == action; });
  for (Step& step : steps) remove_uses(step.steps, action);
}

/// Where a list of steps is.
struct Setting {
  int depth = 0;
  bool is_repeated = false;

  Setting inside(const Step& step) const { return {depth + 1, is_repeated || step.repeats > 0}; }
};

class Author {
 public:
  explicit Author(std::uint64_t seed) : dice_{seed, false} {}

  Steps first_draft() {
    Steps steps = some_steps({}, dice_.below(3));
    steps.insert(steps.begin() + any_index(steps.size() + 1), boundary({}));
    return steps;
  }

  void edit(Steps& steps, Setting setting = {}) {
    if (Step* inner = steps.empty() ? nullptr : &steps[any_index(steps.size())];
        inner && !inner->steps.empty() && dice_.chance(60)) {
      return edit(inner->kind == Kind::Guard ? inner->steps.front().steps : inner->steps,
                  setting.inside(*inner));
    }
    const int how = steps.size() < 2 ? 0 : dice_.below(3);
    if (how == 0) {
      Step added = any_step(setting);
      steps.insert(steps.begin() + any_index(steps.size() + 1), std::move(added));
      return;
    }
    const auto chosen = steps.begin() + any_index(steps.size());
    if (how == 1) {
      steps.erase(chosen);
    } else {
      std::iter_swap(chosen, chosen == steps.begin() ? chosen + 1 : chosen - 1);
    }
  }

  int any_index(std::size_t count) { return dice_.below(static_cast<int>(count)); }

 private:
  Step named(Kind kind, std::string_view word) { return {kind, fmt::format("{}{}", word, ++steps_made_)}; }

  Steps some_steps(Setting setting, int count) {
    Steps steps;
    while (count-- > 0) steps.push_back(any_step(setting));
    return steps;
  }

  Step any_step(Setting setting) {
    if (!dice_.chance(setting.depth == 0 ? 50 : setting.depth == 1 ? 15 : 0)) return leaf();
    const int which = dice_.below(setting.is_repeated ? 2 : 4);
    if (which == 0) return boundary(setting);
    if (which == 1) return guard(setting);
    return repetition(which == 2 ? Kind::FanOut : Kind::Loop, setting);
  }

  Step leaf() {
    const int which = dice_.below(10);
    if (which < 4) return action();
    if (which < 6) return named(Kind::Check, "check");
    Step wait = which < 8 ? named(Kind::Await, "await") : named(Kind::Sleep, "sleep");
    if (wait.kind == Kind::Sleep || dice_.chance(50)) wait.length = Millis{1} + dice_.up_to(2 * kSecond);
    return wait;
  }

  Step action() {
    const std::string_view action = kActions.at(any_index(kActions.size() - (dice_.chance(60) ? 1 : 0)));
    Step step = named(Kind::Action, action);
    step.action = action;
    return step;
  }

  Step boundary(Setting setting) {
    Step step = named(Kind::Boundary, "boundary");
    step.steps = some_steps(setting.inside(step), 1 + dice_.below(3));
    step.steps.insert(step.steps.begin(), action());
    if (dice_.chance(15)) step.length = kSecond + dice_.up_to(2 * kSecond);
    return step;
  }

  Step guard(Setting setting) {
    Step step = named(Kind::Guard, "guard");
    step.catches = dice_.chance(70);
    step.steps.push_back(boundary(setting));
    return step;
  }

  Step repetition(Kind kind, Setting setting) {
    Step step = named(kind, kind == Kind::Loop ? "loop" : "each");
    step.repeats = 2;
    if (kind == Kind::Loop && dice_.chance(30)) {
      step.repeats = kTurnsOfALongLoop;
      step.steps = {action(), named(Kind::Sleep, "sleep")};
      step.steps.back().length = Millis{50};
    } else {
      step.steps = some_steps(setting.inside(step), 2);
    }
    return step;
  }

  static constexpr Millis kSecond{1000};

  Stage dice_;
  int steps_made_ = 0;
};

}  // namespace

bool Plan::uses(std::string_view action) const { return any_uses(steps, action); }

std::vector<Plan> make_plans(std::uint64_t seed) {
  Author author{seed};
  std::vector<Plan> plans{{kUsualWorkflow, author.first_draft()}};
  while (plans.size() < kOrdinaryPlans) {
    Plan next = plans.back();
    for (int edits = 1 + author.any_index(2); edits > 0; --edits) author.edit(next.steps);
    plans.push_back(std::move(next));
  }

  Plan lacking = plans[author.any_index(kOrdinaryPlans)];
  do {
    lacking.gone_action = kActions.at(author.any_index(kActions.size()));
  } while (!plans.front().uses(lacking.gone_action));
  remove_uses(lacking.steps, lacking.gone_action);
  plans.push_back(std::move(lacking));

  Plan renamed = plans[author.any_index(kOrdinaryPlans)];
  renamed.workflow = "journey";
  plans.push_back(std::move(renamed));
  return plans;
}

}  // namespace ebb::simulation::runs
