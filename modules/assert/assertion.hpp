// What the assertions share: how they report, and their two ways of being used.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ebb/controller.hpp"

namespace ebb::modules::assert {

/// The ways in which an expectation was not met. None if it was.
using Faults = std::vector<std::string>;

/// Judges the inputs of the step that calls it, and returns true.
class InputAssertion : public Controller {
 public:
  Value invoke(ResourceContext& ctx, const Value& inputs) final;
  /// Refuses: as a bare target it would have nothing to judge.
  Chain run(ResourceContext& ctx) final;

 private:
  virtual Faults judge(ResourceContext& ctx, const Value& inputs) const = 0;
};

/// Judges what its own fields name, when it runs.
class DeclaredAssertion : public Controller {
 public:
  Chain run(ResourceContext& ctx) final;

 private:
  virtual Faults judge(ResourceContext& ctx) const = 0;
};

/// A value as JSON-like text, with secrets censored and a very long one cut short.
std::string show(const Value& value);

void add_value_assertions(Registry& registry);
void add_events(Registry& registry);
void add_manifest(Registry& registry);
void add_module_context(Registry& registry);

}  // namespace ebb::modules::assert
