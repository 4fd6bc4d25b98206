#include "proxy/recorder.hpp"

#include <mutex>

#include <fmt/core.h>

#include "context/reporting.hpp"
#include "ebb/text.hpp"
#include "ledger/calls/action.hpp"
#include "proxy/results.hpp"
#include "proxy/tool_result.hpp"

namespace ebb::proxy {
namespace {

constexpr std::string_view kAmbiguous = "EFFECT_OUTCOME_AMBIGUOUS";

/// An error of the server's own stays as it is.
mcp::Message answer_after_failure(const mcp::Message& request, const std::optional<mcp::Message>& answer,
                                  const Error& error) {
  const bool is_unknown = error.code() == kAmbiguous;
  if (answer && is_unknown)
    return with_remark(*answer, "Ebb may be unable to undo this call, because " + error.message());
  if (answer) return *answer;
  const std::string text = is_unknown ? fmt::format(
                                            "Ebb: {}. The call is not sent again. Find out whether it took "
                                            "effect before you repeat it.",
                                            error.message())
                                      : "Ebb: the call changed nothing: " + error.message();
  return answer_with(request, text_result(text, true));
}

}  // namespace

Recorder::Recorder(const Options& options, Upstream& server)
    : options_{options},
      server_{server},
      turn_{options.ledger, options.name},
      recipe_{options, server.name(), std::bind_front(&Recorder::call_for_recipe, this)},
      history_{recipe_.ledger()},
      keeper_{recipe_.ledger(), turn_} {}

mcp::Message Recorder::call(const mcp::Message& request) {
  const Value& arguments = request.params()["arguments"];
  ClientCall call{request, to_text(request.params()["name"]), arguments.is_null() ? Map{} : arguments,
                  InvokeContext::current().cancellation()};
  const ToolAction* action = recipe_.action_for(call.tool);
  const bool has_undo = action && action->has_undo;
  if (options_.require_undo && !has_undo) {
    const std::string why = fmt::format(
        "Ebb refused this call, and did not send it: no recipe says how to undo {}, and the proxy "
        "was started with --require-undo.",
        call.tool);
    return answer_with(request, text_result(why, true));
  }

  Value output;
  try {
    if (action) {
      output = call_by_recipe(call, *action);
    } else {
      call_irreversibly(call);
    }
  } catch (...) {
    return answer_after_failure(request, call.answer, Error::from(std::current_exception()));
  }
  // An action may do the tool's work by other means.
  mcp::Message answer =
      call.answer ? std::move(*call.answer)
                  : answer_with(request, output["content"].is_list() ? output.as_map()
                                                                     : text_result(to_text(output), false));
  if (has_undo) return answer;
  return with_remark(std::move(answer),
                     fmt::format("Ebb recorded this call as irreversible: no recipe says how to undo "
                                 "{}, so ebb_undo cannot.",
                                 call.tool));
}

Value Recorder::call_by_recipe(ClientCall& call, const ToolAction& action) {
  // The undo is true only if the server gets what the action has seen.
  call.may_go_as_written = !call.request.was_repaired();
  const std::lock_guard has_turn{turn_};
  keeper_.settle_what_is_new();
  // Only the request itself can be cancelled. What the action does about it must run to its end.
  const ContextScope protected_from_client{InvokeContext::root()};
  in_turn_ = &call;
  try {
    const Value output = history_.record(call.tool, [&] { return action.action.invoke(call.arguments); });
    in_turn_ = nullptr;
    keeper_.end_turn_well();
    return output;
  } catch (...) {
    in_turn_ = nullptr;
    throw;
  }
}

void Recorder::call_irreversibly(ClientCall& call) {
  const auto send = [this, &call](const ledger::Call&) {
    tool_result_of(send_on(call, {call.tool, call.arguments}), call.tool);
    return Value{};
  };
  const auto definition = std::make_shared<const ledger::Definition>(
      ledger::Definition{.id = ledger::storable_text(call.tool, ledger::kMaxNameBytes),
                         .execute = {.send = send, .sends_key = false}});
  // It has no capture to keep true, so it needs the turn only to take its place in the history.
  std::unique_lock has_turn{turn_};
  history_.record(definition->id, [&] {
    has_turn.unlock();
    return ledger::execute(recipe_.ledger(), definition, call.arguments).output;
  });
}

Value Recorder::call_for_recipe(const ToolCall& asked) {
  const std::string& tool = asked.tool;
  const InvokeContext& context = InvokeContext::current();
  const bool is_clients =
      in_turn_ && in_turn_->tool == tool && context.inside_change() && !context.sending()->is_undo;
  const bool may_change =
      context.inside_change() && (is_clients || !server_.is_read_only(tool, context.cancellation()));
  try {
    const Value result = tool_result_of(
        is_clients ? send_on(*in_turn_, asked)
                   : server_.exchange(
                         server_.own_request("tools/call", {{"name", tool}, {"arguments", asked.arguments}}),
                         context.cancellation()),
        tool);
    if (is_task(result)) {
      throw Error{"ERR_MCP_UNFINISHED",
                  fmt::format("{} goes on as a task of the server's", tool),
                  {.in_doubt = true}};
    }
    report_answer(may_change ? Mark::Applied : Mark::None);
    return result;
  } catch (const Error& error) {
    // An undo that has failed is sent again by itself, so there the server's word is not enough.
    const bool is_in_doubt =
        may_change && (error.in_doubt() || (context.sending()->is_undo && is_reported_failure(error.code())));
    report_failure(std::current_exception(), is_in_doubt ? Mark::InDoubt : Mark::None);
    throw;
  }
}

// A recipe's `retry` sends it again, which takes another id.
const mcp::Message& Recorder::send_on(ClientCall& call, const ToolCall& asked) {
  const CancellationSource either{InvokeContext::current().cancellation()};
  const bool heeds_client = asked.is_cancellable || call.cancellation.is_cancelled();
  const CancellationCallback on_cancel{heeds_client ? call.cancellation : CancellationToken{},
                                       [&] { either.cancel(call.cancellation.reason()); }};
  const bool is_repeat = std::exchange(call.was_sent, true);
  call.answer.reset();
  if (!is_repeat && call.may_go_as_written && asked.arguments == call.arguments)
    return call.answer.emplace(server_.exchange(call.request, either.token()));

  Map params = call.request.params().as_map();
  params.set("arguments", asked.arguments);
  const mcp::Message request = is_repeat ? server_.own_request("tools/call", params)
                                         : mcp::Message::request(call.request.id(), "tools/call", params);
  Map answer = server_.exchange(request, either.token()).value().as_map();
  answer.set("id", call.request.id());
  return call.answer.emplace(mcp::Message::of(std::move(answer)));
}

}  // namespace ebb::proxy
