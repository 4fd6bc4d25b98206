// The shape of a workflow's steps: all that decides where a replay looks in a journal, and no expression.
// It is plain data, and outlives the graph that it was read from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "manifest/graph.hpp"

namespace ebb::modules::durable_local {

struct Outline {
  struct Step;
  using Block = std::vector<Step>;

  struct Callee {
    /// As kernel/callee.hpp names it.
    std::string target;
    std::string calls;
    /// Its place in `bodies`. None if nothing is known of what it records.
    std::optional<std::size_t> body{};
  };
  struct Retry {
    /// Attempts after the first.
    std::int64_t attempts = 0;
    std::vector<std::string> non_retryable{};
  };

  struct Call {
    Callee callee;
    bool has_when = false;
    /// None if it is computed.
    std::optional<Retry> retry = Retry{};
  };
  struct Compute {};
  struct Throw {};
  struct If {
    /// `then`, and that of each `elseif`.
    std::vector<Block> branches;
    Block otherwise{};
  };
  struct While {
    Block turn;
  };
  struct Switch {
    std::map<std::string, Block, std::less<>> cases;
    std::optional<Block> fallback{};
  };
  struct Try {
    Block body;
    std::optional<Block> handler{};
    Block finally{};
    bool has_when = false;
  };
  /// One or more steps whose shape is computed when the resource is created.
  struct Unknown {};

  struct Step {
    std::string name;
    std::variant<Unknown, Call, Compute, Throw, If, While, Switch, Try> form;
  };

  struct Sequence {
    Block steps;
    /// Without the Services, which a journal does not record.
    std::vector<Callee> targets{};
  };
  struct Loop {
    Block turn;
    bool has_condition = false;
    bool has_max_iterations = false;
  };
  struct FanOut {
    Block item;
  };

  /// What a call records inside its step. A wrapper and what it wraps are one body, as they share the step.
  struct Body {
    std::variant<Unknown, Sequence, Loop, FanOut> form;
    /// The labels of what is pinned first, such as the `holder` of a claim or the `terms` of a wait.
    std::vector<std::string> pins{};
  };

  Block steps;
  /// One for each resource, however many steps call it.
  std::vector<Body> bodies{};
};

/// `workflow` is of a graph without errors. For one that a template declares, what it takes from `self` is
/// Unknown.
Outline outline_of(const manifest::Resource& workflow);

}  // namespace ebb::modules::durable_local
