// The way of one call through templates and wrappers to the resource that does the work, as far as the graph
// alone tells.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "modules/durable-local/deploys/static_config.hpp"

namespace ebb::modules::durable_local {

/// What the controller of a built-in kind does with the step that calls it.
struct ControllerOutline {
  enum class Then : std::uint8_t { Nothing, Acts, Computes, CallsField, RunsSteps, Loops, FansOut };

  std::string_view controller;
  std::string_view pin;
  Then then = Then::Nothing;
  std::string_view field{};
};

struct ChainLink {
  StaticInstance instance;
  const Implementation* implementation = nullptr;
  /// Null for a template, and for a controller of which nothing is known.
  const ControllerOutline* controller = nullptr;

  /// Nothing if the config that would tell more is computed.
  ControllerOutline::Then then() const;
};

using Verb = manifest::Kind::Delegate::Verb;
using Dispatch = std::pair<StaticInstance, Verb>;

/// The outermost first. Empty for an instance that has no implementation.
std::vector<ChainLink> chain_of(const Dispatch& outermost, Implementations& implementations);

/// Of a Run.Sequence, without the Services, which a journal does not record. Nothing if they are computed.
std::optional<std::vector<Dispatch>> targets_of(const StaticConfig& sequence);

}  // namespace ebb::modules::durable_local
