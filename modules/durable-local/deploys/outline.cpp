#include "modules/durable-local/deploys/outline.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "kernel/callee.hpp"
#include "modules/durable-local/deploys/static_config.hpp"

namespace ebb::modules::durable_local {
namespace {

/// What the controller of a built-in kind does with the step that calls it.
struct ControllerOutline {
  enum class Then : std::uint8_t { Nothing, CallsField, RunsSteps, Loops, FansOut };

  std::string_view controller;
  std::string_view pin;
  Then then = Then::Nothing;
  std::string_view field{};
};

const ControllerOutline* find_controller_outline(const manifest::Kind& kind) {
  using enum ControllerOutline::Then;
  static constexpr auto kOutlines = std::to_array<ControllerOutline>({
      {"cache/View", "", CallsField, "invoke"},
      {"durable/Await", "terms"},
      {"durable/Idempotent", "", RunsSteps},
      {"durable/Sleep", "wakeAt"},
      {"durable/Value", "value"},
      {"durable-local/Schedule", "run"},
      {"durable-local/Workflow", "run"},
      {"effect/Boundary", "", RunsSteps},
      {"effect/Scope", "", RunsSteps},
      {"idempotency/Once", "holder", CallsField, "invoke"},
      {"lease/Critical", "holder", CallsField, "invoke"},
      {"run/Iteration", "", FansOut},
      {"run/Loop", "", Loops},
      {"run/Projection", "", FansOut},
      {"run/Sequence", "", RunsSteps},
      {"sql/Transaction", "", CallsField, "steps"},
  });
  const std::string name = kind.module->builtin_name + "/" + kind.name;
  const auto* found = std::ranges::find(kOutlines, name, &ControllerOutline::controller);
  return found == kOutlines.end() ? nullptr : found;
}

std::optional<Outline::Retry> retry_outline(const StaticConfig& retry) {
  if (!retry) return Outline::Retry{};
  const Value policy = retry.value();
  if (!policy.is_map()) return std::nullopt;
  Outline::Retry outline{policy["attempts"].is_null() ? 0 : policy["attempts"].as_int()};
  for (const StaticConfig& code : retry["nonRetryable"].items())
    outline.non_retryable.emplace_back(code.value().as_string());
  return outline;
}

class OutlineReader {
 public:
  Outline read(const manifest::Resource& workflow) {
    Outline outline{block_of(implementations_.find({&workflow})->config["steps"])};
    // Reading a body may add to `called_`. It is no recursion, so a long chain of calls needs no stack.
    while (outline.bodies.size() < called_.size())
      outline.bodies.push_back(body_of(called_[outline.bodies.size()]));
    return outline;
  }

 private:
  using Verb = manifest::Kind::Delegate::Verb;
  using Dispatch = std::pair<StaticInstance, Verb>;

  Outline::Block block_of(const StaticConfig& steps) {
    if (steps.is_computed()) return {Outline::Step{}};
    Outline::Block block;
    for (const StaticConfig& step : steps.items()) block.push_back(step_of(step));
    return block;
  }

  std::optional<Outline::Block> block_if_present(const StaticConfig& steps) {
    return steps ? std::optional{block_of(steps)} : std::nullopt;
  }

  Outline::Step step_of(const StaticConfig& step) {
    const Value written_name = step["name"].value();
    if (!written_name.is_string() || step["elseif"].is_computed() || step["cases"].is_computed()) return {};
    const std::string name{written_name.as_string()};
    const bool has_when{step["when"]};
    if (const std::optional<StaticInstance> target = step["invoke"].target())
      return {name, Outline::Call{callee_of(*target, Verb::Invoke), has_when, retry_outline(step["retry"])}};
    if (step["if"]) return {name, if_of(step)};
    if (step["while"]) return {name, Outline::While{block_of(step["do"])}};
    if (step["switch"]) return {name, switch_of(step)};
    if (step["try"]) {
      return {name, Outline::Try{block_of(step["try"]), block_if_present(step["catch"]),
                                 block_of(step["finally"]), has_when}};
    }
    if (step["throw"]) return {name, Outline::Throw{}};
    if (step["value"]) return {name, Outline::Compute{}};
    return {};
  }

  Outline::If if_of(const StaticConfig& step) {
    Outline::If outline{{block_of(step["then"])}, block_of(step["else"])};
    for (const StaticConfig& branch : step["elseif"].items())
      outline.branches.push_back(block_of(branch["then"]));
    return outline;
  }

  Outline::Switch switch_of(const StaticConfig& step) {
    Outline::Switch outline{{}, block_if_present(step["default"])};
    for (const StaticConfig& branch : step["cases"].items())
      outline.cases.emplace(branch.key(), block_of(branch));
    return outline;
  }

  Outline::Callee callee_of(const StaticInstance& instance, Verb verb) {
    const auto [known, is_new] = body_indexes_.try_emplace({instance, verb}, called_.size());
    if (is_new) called_.push_back(known->first);
    const std::string name = instance.name();
    return {kernel::target_in_journal(*instance.declared, name),
            kernel::callee_in_journal(*instance.declared, name), known->second};
  }

  Outline::Body body_of(const Dispatch& outermost) {
    Outline::Body body;
    std::set<Dispatch> passed;
    for (std::optional<Dispatch> next = outermost; next && passed.insert(*next).second;) {
      const Implementation* found = implementations_.find(next->first);
      if (!found) break;
      next = found->kind->body ? delegate_of(*found, next->second) : add_controller(*found, body);
    }
    return body;
  }

  /// A template that lacks the delegate for `verb` uses its other one.
  static std::optional<Dispatch> delegate_of(const Implementation& composed, Verb verb) {
    const auto& delegates = composed.kind->delegates;
    for (const Verb wanted : {verb, Verb::Invoke, Verb::Run}) {
      const auto found = std::ranges::find(delegates, wanted, &manifest::Kind::Delegate::verb);
      if (found != delegates.end()) return Dispatch{{found->target, composed.self}, wanted};
    }
    return std::nullopt;
  }

  /// Returns what the controller hands the call on to, if it is a wrapper.
  std::optional<Dispatch> add_controller(const Implementation& implementation, Outline::Body& body) {
    using enum ControllerOutline::Then;
    const ControllerOutline* controller = find_controller_outline(*implementation.kind);
    if (!controller) return std::nullopt;
    if (!controller->pin.empty()) body.pins.emplace_back(controller->pin);
    const StaticConfig& config = implementation.config;
    if (config.is_computed()) return std::nullopt;
    switch (controller->then) {
      case CallsField:
        if (const auto inner = config[controller->field].target()) return Dispatch{*inner, Verb::Invoke};
        break;
      case RunsSteps:
        if (auto targets = targets_of(config["targets"]))
          body.form = Outline::Sequence{block_of(config["steps"]), *std::move(targets)};
        break;
      case Loops:
        body.form = Outline::Loop{block_of(config["steps"]), bool{config["condition"]},
                                  bool{config["maxIterations"]}};
        break;
      case FansOut:
        body.form = Outline::FanOut{block_of(config["steps"])};
        break;
      case Nothing:
        break;
    }
    return std::nullopt;
  }

  /// Nothing if they are computed.
  std::optional<std::vector<Outline::Callee>> targets_of(const StaticConfig& targets) {
    if (targets.is_computed()) return std::nullopt;
    std::vector<Outline::Callee> callees;
    for (const StaticConfig& item : targets.items()) {
      const std::optional<StaticInstance> target = item.target();
      if (!target) return std::nullopt;
      if (target->declared->kind->capability != manifest::Capability::Service)
        callees.push_back(callee_of(*target, Verb::Run));
    }
    return callees;
  }

  Implementations implementations_;
  /// In the order of Outline::bodies.
  std::deque<Dispatch> called_;
  std::map<Dispatch, std::size_t> body_indexes_;
};

}  // namespace

Outline outline_of(const manifest::Resource& workflow) { return OutlineReader{}.read(workflow); }

}  // namespace ebb::modules::durable_local
