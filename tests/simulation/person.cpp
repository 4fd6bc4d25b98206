#include "tests/simulation/person.hpp"

#include <algorithm>

#include "tests/simulation/harness/chores.hpp"
#include "value/text.hpp"

namespace ebb::simulation {
namespace {

constexpr Millis kLongestErrand{2000};

const Value& receipt_in(const Value& report, const Value& id) {
  const auto& receipts = report["receipts"].as_list();
  return *std::ranges::find(receipts, id, [](const Value& receipt) { return receipt["id"]; });
}

bool has_attention(const Value& report, std::string_view name) {
  return std::ranges::count(report["root"]["attention"].as_list(), Value{name}) > 0;
}

/// Nobody is at work on the tree, and it has no news to read, so what is shown is what an answer meets.
bool is_still(const Value& report) {
  return report["root"]["owner"].is_null() && !has_attention(report, "late_news");
}

bool offers(const Value& advice, std::string_view words) {
  return std::ranges::any_of(advice["commands"].as_list(), [&](const Value& command) {
    return command.as_string().find(words) != std::string::npos;
  });
}

/// The id of the receipt's attempt that awaits an answer. Null if none does.
Value unknown_attempt(const Value& report, const std::string& receipt) {
  for (const Value& advice : report["advice"].as_list()) {
    if (advice["subject"] == receipt && offers(advice, "--outcome failed")) return advice["attempt"];
  }
  return {};
}

std::string without_rounds(const std::string& attempt) { return attempt.substr(0, attempt.find('.')); }

}  // namespace

Person::Person(const std::shared_ptr<Stage>& stage, World& world, std::shared_ptr<ledger::Store> store,
               std::function<Process&()> any_process)
    : stage_{*stage},
      world_{world},
      core_{std::move(store), simulated_options(stage)},
      any_process_{std::move(any_process)} {}

void Person::read_the_list() {
  has_to_ask_again_ = false;
  for (const ledger::Head& head : core_.store().list({.attention = true})) {
    if (!(head.summary.attention & (ledger::kUnknownOutcome | ledger::kConflict))) continue;
    const Value report = show(head.id);
    for (const Value& advice : report["advice"].as_list()) {
      if (advice["subject"] == head.id) continue;
      const Value& receipt = receipt_in(report, advice["subject"]);
      Order& order = world_.order(receipt["payloads"]["input"].as_uint());
      order.receipt = to_text(receipt["id"]);
      order.tree = head.id;
      if (offers(advice, "--outcome failed")) {
        ask_the_partner(order, receipt, advice, has_attention(report, "owner_lost"));
      } else if (to_text(advice["why"]).find("conflict") != std::string::npos) {
        deal_with_conflict(order, report, advice);
      }
    }
  }
}

void Person::ask_the_partner(Order& order, const Value& receipt, const Value& advice, bool owner_is_silent) {
  const bool is_asked = to_text(advice["why"]).ends_with("a person must reconcile it");
  has_to_ask_again_ = has_to_ask_again_ || is_asked;
  if (order.on_the_way > 0 || !(is_asked || stage_.chance(meddles_))) return;

  const bool is_about_execution = receipt["attempts"].as_list().size() == 1;
  const bool happened = order.stands == is_about_execution;
  const Answer answer{&order,
                      to_text(advice["attempt"]),
                      {happened ? Outcome::Succeeded : Outcome::Failed,
                       happened && is_about_execution ? Value{order.number} : Value{}, "the partner said so"},
                      order.sends,
                      owner_is_silent};
  take_in_hand(answer.attempt, [this, answer] { give(answer); });
}

void Person::give(const Answer& answer) {
  const Order& order = *answer.order;
  const bool says_failed = answer.resolution.outcome == Outcome::Failed;
  stage_.sleep(stage_.up_to(kLongestErrand));
  const Value before = show(order.tree);
  const Value unknown = unknown_attempt(before, order.receipt);
  const bool is_of_that_attempt = without_rounds(to_text(unknown)) == without_rounds(answer.attempt);
  const bool is_outdated = says_failed && order.sends != answer.sends;
  const bool is_current = is_of_that_attempt && (!says_failed || unknown == answer.attempt);

  const bool accepted = is_accepted(answer);
  if (!is_still(before) || has_attention(before, "owner_lost")) world_.note_takeover(order.tree);
  if (!is_still(before)) return;
  if (is_current && !accepted) stage_.broken("the answer that was asked for was refused: " + answer.attempt);
  if (is_of_that_attempt && is_outdated) {
    stage_.note("answer outdated by a repeat", "{}", answer.attempt);
    if (accepted && !answer.owner_was_silent)
      stage_.broken("an answer was taken after a repeat: " + answer.attempt);
  }
  if (is_of_that_attempt) return;
  stage_.note(unknown.is_null() ? "stale answer" : "stale answer, another attempt unknown", "{}",
              answer.attempt);
  if (accepted || show(order.tree) != before) stage_.broken("a stale answer was taken: " + answer.attempt);
}

bool Person::is_accepted(const Answer& answer) {
  stage_.note("reconcile", "{} {}", answer.attempt, to_string(answer.resolution.outcome));
  try {
    operator_.reconcile(answer.attempt, answer.resolution);
  } catch (const Error& error) {
    if (error.code() != "EFFECT_OUTCOME_AMBIGUOUS" && error.code() != "EFFECT_SCOPE_BUSY") throw;
    stage_.note("reconcile refused", "{}", error.message());
    return false;
  }
  answer.order->left_alone_until = {};
  return true;
}

void Person::deal_with_conflict(Order& order, const Value& report, const Value& advice) {
  // Until then the worker may yet resolve it.
  if (!is_still(report) || !report["root"]["dueAt"].is_null()) return;
  if (!stage_.chance(minds_conflicts_) || show(order.tree) != report) return;
  if (offers(advice, "--force") && !order.was_forced && stage_.chance(60)) {
    order.was_forced = true;
    order.past_listings.push_back(to_text(advice["why"]));
    take_in_hand(order.receipt, [this, &order] { force(order); });
  } else if (std::ranges::none_of(report["advice"].as_list(),
                                  [](const Value& other) { return offers(other, "--outcome failed"); })) {
    dismiss(report);
  }
}

void Person::force(Order& order) {
  const ContextScope as_a_caller{context_of_a_caller()};
  Process& process = any_process_();
  process.machine().sleep({});
  stage_.note("force", "{}", order.name());
  try {
    const UnitResult result =
        ledger::Operator{process.core()}.recover(order.receipt, "the other change may go", Conflict::Force);
    // Another tree may have written since the request, or the store may have failed to say.
    if (result.status == UnitStatus::Conflict &&
        result.error->message.find("there is a conflict") != std::string::npos)
      stage_.broken(order.name() + " had a conflict despite force");
  } catch (const Error& error) {
    stage_.note("force threw", "{} {}", order.name(), error.code());
  }
}

void Person::dismiss(const Value& report) {
  stage_.note("dismiss", "{}", to_text(report["id"]));
  for (const Value& advice : report["advice"].as_list()) {
    Order& order = world_.order(receipt_in(report, advice["subject"])["payloads"]["input"].as_uint());
    order.was_dismissed = true;
    order.past_listings.push_back(to_text(advice["why"]));
  }
  operator_.dismiss(to_text(report["id"]), "it is put right by hand");
  if (!show(to_text(report["id"]))["root"]["attention"].as_list().empty())
    stage_.broken(to_text(report["id"]) + " is listed after it was dismissed");
}

void Person::take_in_hand(const std::string& id, std::function<void()> errand) {
  if (!in_hand_.insert(id).second) return;
  stage_.spawn([this, id, errand = std::move(errand)] {
    errand();
    in_hand_.erase(id);
  });
}

}  // namespace ebb::simulation
