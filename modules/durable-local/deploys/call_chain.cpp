#include "modules/durable-local/deploys/call_chain.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace ebb::modules::durable_local {
namespace {

const ControllerOutline* find_controller_outline(const manifest::Kind& kind) {
  using enum ControllerOutline::Then;
  static constexpr auto kOutlines = std::to_array<ControllerOutline>({
      {"cache/View", "", CallsField, "invoke"},
      {"durable/Await", "terms"},
      {"durable/Idempotent", "", RunsSteps},
      {"durable/Sleep", "wakeAt"},
      {"durable/Value", "value", Computes},
      {"durable-local/Schedule", "run"},
      {"durable-local/Workflow", "run"},
      {"effect/Action", "", Acts},
      {"effect/Boundary", "", RunsSteps},
      {"effect/Scope", "", RunsSteps},
      {"idempotency/Once", "holder", CallsField, "invoke"},
      {"lease/Critical", "holder", CallsField, "invoke"},
      {"run/Choice", "", Computes},
      {"run/Iteration", "", FansOut},
      {"run/Loop", "", Loops},
      {"run/Projection", "", FansOut},
      {"run/Sequence", "", RunsSteps},
      {"run/Value", "", Computes},
      {"sql/Transaction", "", CallsField, "steps"},
  });
  const std::string name = kind.module->builtin_name + "/" + kind.name;
  const auto* found = std::ranges::find(kOutlines, name, &ControllerOutline::controller);
  return found == kOutlines.end() ? nullptr : found;
}

/// A template that lacks the delegate for `verb` uses its other one.
std::optional<Dispatch> handed_on_by(const ChainLink& link, Verb verb) {
  const Implementation& implementation = *link.implementation;
  if (link.then() == ControllerOutline::Then::CallsField) {
    if (const auto inner = implementation.config[link.controller->field].target())
      return Dispatch{*inner, Verb::Invoke};
  }
  const auto& delegates = implementation.kind->delegates;
  for (const Verb wanted : {verb, Verb::Invoke, Verb::Run}) {
    const auto found = std::ranges::find(delegates, wanted, &manifest::Kind::Delegate::verb);
    if (found != delegates.end()) return Dispatch{{found->target, implementation.self}, wanted};
  }
  return std::nullopt;
}

}  // namespace

ControllerOutline::Then ChainLink::then() const {
  return controller && !implementation->config.is_computed() ? controller->then
                                                             : ControllerOutline::Then::Nothing;
}

std::vector<ChainLink> chain_of(const Dispatch& outermost, Implementations& implementations) {
  std::vector<ChainLink> chain;
  std::set<Dispatch> passed;
  for (std::optional<Dispatch> next = outermost; next && passed.insert(*next).second;) {
    const Implementation* found = implementations.find(next->first);
    if (!found) break;
    chain.push_back(
        {next->first, found, found->kind->body ? nullptr : find_controller_outline(*found->kind)});
    next = handed_on_by(chain.back(), next->second);
  }
  return chain;
}

std::optional<std::vector<Dispatch>> targets_of(const StaticConfig& sequence) {
  const StaticConfig written = sequence["targets"];
  if (written.is_computed()) return std::nullopt;
  std::vector<Dispatch> targets;
  for (const StaticConfig& item : written.items()) {
    const std::optional<StaticInstance> target = item.target();
    if (!target) return std::nullopt;
    if (target->declared->kind->capability != manifest::Capability::Service)
      targets.emplace_back(*target, Verb::Run);
  }
  return targets;
}

}  // namespace ebb::modules::durable_local
