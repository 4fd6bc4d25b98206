#include "modules/ai/tool_call.hpp"

#include <fmt/format.h>

#include "kernel/journal.hpp"
#include "kernel/retry.hpp"
#include "modules/effect/run_scopes.hpp"

namespace ebb::modules::ai {
namespace {

bool may_be_fed_back(const Error& error) {
  const InvokeContext& context = InvokeContext::current();
  if (!may_be_handled(error) || error.code() == kCancelledCode || context.cancellation().is_cancelled())
    return false;
  return !kernel::left_a_change_unsettled(error) && !(error.in_doubt() && context.inside_change());
}

/// It goes to the model's provider, so it holds no secret.
std::string feedback_on(const Error& error, std::int64_t earlier_receipts) {
  std::string text = "Error: " + redact_secrets(error.message());
  if (error.in_doubt())
    text += "\nThe call may have taken effect all the same. Find out before you repeat it.";
  if (const auto standing = effect::effects_standing_since(earlier_receipts); !standing.empty()) {
    text += fmt::format("\nBefore it failed, the call made changes that are not undone: {}.",
                        fmt::join(standing, ", "));
  }
  return text;
}

Map outcome_of(const Toolbox& tools, const Value& call, OnToolError on_error, std::int64_t earlier_receipts) {
  try {
    return {{"content", tools.call(call["name"].as_string(), call["arguments"])}};
  } catch (...) {
    const Error error = Error::from(std::current_exception());
    if (on_error == OnToolError::Throw || !may_be_fed_back(error)) throw;
    kernel::throw_if_run_is_halted();
    return {{"content", feedback_on(error, earlier_receipts)}, {"error", true}};
  }
}

/// A receipt is found again by the name of what made it, so another callee would make the change anew.
void require_same_callee(const Value& recorded, std::string_view callee, std::string_view tool) {
  if (recorded == callee) return;
  throw Error{"ERR_DURABLE_CALLS_DIFFER",
              fmt::format("the run was in a call of the tool '{}', which is no longer {}", tool,
                          recorded == "" ? "unknown" : recorded.as_string())};
}

}  // namespace

Value call_tool(const Toolbox& tools, const Value& call, OnToolError on_error) {
  InvokeContext::current().cancellation().throw_if_cancelled();
  const kernel::JournalSegment segment{"tool"};
  const std::string_view name = call["name"].as_string();
  const std::string target = fmt::format("the tool '{}'", name);
  const std::string callee = tools.callee_of(name);
  const Value begun = kernel::decide_inputs(
      target, [&] { return Map{{"callee", callee}, {"receipts", effect::count_receipts()}}; });

  const Value outcome = kernel::journaled_call(target, [&] {
    require_same_callee(begun["callee"], callee, name);
    Map given = outcome_of(tools, call, on_error, begun["receipts"].as_int());
    // The tool may have caught the error that said so, or have read it from another agent's stream.
    effect::require_known_outcomes_since(begun["receipts"].as_int());
    return given;
  });
  Map result{{"toolCallId", call["id"]}, {"name", name}};
  for (const auto& [member, value] : outcome.as_map()) result.set(member, value);
  return result;
}

}  // namespace ebb::modules::ai
