#include "proxy/own_tools.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include <fmt/core.h>

#include "proxy/report.hpp"
#include "proxy/results.hpp"
#include "proxy/undo.hpp"
#include "schema/schema.hpp"
#include "value/text.hpp"

namespace ebb::proxy {
namespace {

constexpr std::chrono::milliseconds kPatienceOfAListing{3000};

const List& own_tools() {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 1> kFiles{{
#include "own_tools.inc"
  }};
  static const Value tools = parse_json(kFiles[0].second);
  return tools.as_list();
}

const Value* find_own_tool(const Value& name) {
  const auto* found = std::ranges::find(own_tools(), name, [](const Value& tool) { return tool["name"]; });
  return found == own_tools().end() ? nullptr : found;
}

std::string name_of_this_moment() {
  return format_time(std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()));
}

/// One call of one of them.
class OwnCall {
 public:
  explicit OwnCall(Recorder& recorder) : recorder_{recorder} {}

  Map checkpoint(const Value& arguments) {
    const std::lock_guard has_turn{recorder_.turn()};
    const std::string name = arguments["name"].is_null() ? name_of_this_moment() : to_text(arguments["name"]);
    history_.mark(name);
    Map result = text_result(fmt::format("Marked the checkpoint {}.", to_json(name)), false);
    result.set("structuredContent", Map{{"checkpoint", name}});
    return result;
  }

  Map changes(const Value& arguments) {
    // Behind a call that hangs, it lists what the ledger says, and asks the recipe nothing.
    const std::unique_lock has_turn{recorder_.turn(), kPatienceOfAListing};
    if (has_turn) recorder_.keeper().settle();
    bool has_more = false;
    history_.walk("", [&](const ledger::Head& head) {
      if (const std::optional<Checkpoint> checkpoint = history_.checkpoint_in(head)) report_.add(*checkpoint);
      std::optional<Change> change = history_.change_in(head);
      if (!change) return true;
      has_more = report_.count() == arguments["limit"].as_uint();
      if (has_more) return false;
      if (has_turn) undo_.foresee(*change);
      report_.add(*change);
      return true;
    });
    return result(fmt::format("Newest first: {}.{}", report_.tally(),
                              has_more ? " There are older ones: raise `limit`." : ""),
                  {{"more", has_more}}, false);
  }

  Map undo(const Value& arguments) {
    const std::lock_guard has_turn{recorder_.turn()};
    const Value& wanted = arguments["checkpoint"];
    const std::optional<Checkpoint> checkpoint =
        history_.find_checkpoint(wanted.is_null() ? std::nullopt : std::optional{to_text(wanted)});
    if (!checkpoint && !wanted.is_null() && wanted != "start") {
      return text_result(
          fmt::format("There is no checkpoint {}, so nothing was undone. ebb_changes lists them.",
                      to_json(wanted)),
          true);
    }
    const bool is_dry_run = arguments["dryRun"].as_bool();
    const std::string aim = checkpoint ? "the checkpoint " + to_json(checkpoint->name) : "the start";
    recorder_.keeper().settle();
    history_.walk(checkpoint ? checkpoint->scope : "", [&](const ledger::Head& head) {
      go_back_over(head, is_dry_run, "ebb_undo, back to " + aim);
      return true;
    });

    const Status aimed_at = is_dry_run ? Status::Undoable : Status::Undone;
    const bool is_complete = report_.count(aimed_at) + report_.count(Status::Errored) == report_.count();
    const std::string_view verdict = is_dry_run    ? "A dry run, which changed nothing, back to"
                                     : is_complete ? "Went back to"
                                                   : "Could not go all the way back to";
    return result(fmt::format("{} {}: {}.", verdict, aim, report_.tally()),
                  {{"complete", is_complete},
                   {"dryRun", is_dry_run},
                   {"checkpoint", checkpoint ? checkpoint->name : Value{}}},
                  !is_complete && !is_dry_run);
  }

 private:
  void go_back_over(const ledger::Head& head, bool is_dry_run, const std::string& reason) {
    InvokeContext::current().cancellation().throw_if_cancelled();
    if (head.is_at_rest() && head.summary.status == ledger::ScopeStatus::Completed) return;
    std::optional<Change> change = history_.change_in(head);
    if (!change || change->status == Status::Undone || change->status == Status::Dismissed) return;
    if (is_dry_run) {
      undo_.foresee(*change);
    } else {
      undo_.carry_out(head, *change, reason);
    }
    report_.add(*change);
  }

  Map result(const std::string& headline, Map data, bool is_error) const {
    return report_.result(headline, std::move(data), is_error, recorder_.recipe().ledger().store().name());
  }

  Recorder& recorder_;
  History history_{recorder_.recipe().ledger()};
  Undo undo_{recorder_.recipe()};
  Report report_;
};

}  // namespace

bool is_own_tool(const Value& name) { return find_own_tool(name) != nullptr; }

mcp::Message with_own_tools(mcp::Message answer, bool is_first_page) {
  if (!answer.result()["tools"].is_list()) return answer;
  List tools;
  for (const Value& tool : answer.result()["tools"].as_list()) {
    if (!is_own_tool(tool["name"])) tools.push_back(tool);
  }
  if (is_first_page) std::ranges::copy(own_tools(), std::back_inserter(tools));
  Map result = answer.result().as_map();
  result.set("tools", std::move(tools));
  return mcp::Message::answer(answer.id(), std::move(result));
}

Map call_own_tool(Recorder& recorder, const Value& name, const Value& given) {
  const schema::Schema schema = schema::Schema::compile((*find_own_tool(name))["inputSchema"]);
  const Value arguments = schema.prepare(given.is_null() ? Map{} : given);
  if (const std::vector<schema::Issue> issues = schema.validate(arguments); !issues.empty())
    return text_result(fmt::format("{} did nothing: {}", to_text(name), schema::describe(issues)), true);

  OwnCall call{recorder};
  if (name == "ebb_checkpoint") return call.checkpoint(arguments);
  return name == "ebb_changes" ? call.changes(arguments) : call.undo(arguments);
}

}  // namespace ebb::proxy
