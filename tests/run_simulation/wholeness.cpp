#include "tests/run_simulation/wholeness.hpp"

#include <algorithm>

#include "tests/run_simulation/place.hpp"

namespace ebb::simulation::runs {

bool Wholeness::holds_for_the_run() const {
  return std::ranges::any_of(
      product.releases(), [this](const Release& release) { return holds_for(release.plan().steps, run.id); });
}

bool Wholeness::holds_at(const std::string& place) const {
  const Step& step = product.step_at(place);
  switch (step.kind) {
    case Step::Kind::Action:
      return !run.standing_within(place).empty();
    case Step::Kind::Check:
      return run.has_probed(place, "checked");
    case Step::Kind::Await:
      return run.has_probed(place, "heard");
    case Step::Kind::Sleep:
      return run.has_probed(place, "woke");
    case Step::Kind::Guard:
      return run.has_probed(place, "left") && (holds_for(step.steps, place) || was_caught(place));
    default:
      return std::ranges::all_of(inner_places(step, place), [&](const std::string& inner) {
        return std::ranges::any_of(product.forms_of(step.name),
                                   [&](const Step* form) { return holds_for(form->steps, inner); });
      });
  }
}

bool Wholeness::holds_for(const Steps& steps, const std::string& around) const {
  std::size_t accounted = 0;
  for (const Step& step : steps) {
    const std::string place = around + "/" + step.name;
    if (!holds_at(place)) return false;
    accounted += run.standing_within(place).size();
  }
  return accounted == run.standing_within(around).size();
}

bool Wholeness::was_caught(const std::string& guard) const {
  return run.has_probed(guard, "caught") && world.has_cause_to_fail(run, guard, 0) &&
         (run.standing_within(guard).empty() || is_listed(guard));
}

}  // namespace ebb::simulation::runs
