#include "modules/durable-local/deploys/outline.hpp"

#include "kernel/callee.hpp"
#include "modules/durable-local/deploys/call_chain.hpp"

namespace ebb::modules::durable_local {
namespace {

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
    for (const ChainLink& link : chain_of(outermost, implementations_)) {
      if (link.controller && !link.controller->pin.empty()) body.pins.emplace_back(link.controller->pin);
      body.form = form_of(link);
    }
    return body;
  }

  decltype(Outline::Body::form) form_of(const ChainLink& link) {
    using enum ControllerOutline::Then;
    const StaticConfig& config = link.implementation->config;
    if (link.then() == Loops)
      return Outline::Loop{block_of(config["steps"]), bool{config["condition"]},
                           bool{config["maxIterations"]}};
    if (link.then() == FansOut) return Outline::FanOut{block_of(config["steps"])};
    const auto targets = link.then() == RunsSteps ? targets_of(config) : std::nullopt;
    if (!targets) return Outline::Unknown{};
    Outline::Sequence sequence{block_of(config["steps"])};
    for (const auto& [target, verb] : *targets) sequence.targets.push_back(callee_of(target, verb));
    return sequence;
  }

  Implementations implementations_;
  /// In the order of Outline::bodies.
  std::deque<Dispatch> called_;
  std::map<Dispatch, std::size_t> body_indexes_;
};

}  // namespace

Outline outline_of(const manifest::Resource& workflow) { return OutlineReader{}.read(workflow); }

}  // namespace ebb::modules::durable_local
