#include "tests/simulation/person.hpp"

#include "value/text.hpp"

namespace ebb::simulation {

Person::Person(const std::shared_ptr<Stage>& stage, const World& world, std::shared_ptr<ledger::Store> store)
    : stage_{*stage}, world_{world}, core_{std::move(store), simulated_options(stage)} {}

bool Person::reconcile_what_is_asked() {
  bool was_asked = false;
  for (const ledger::Head& head : core_.store().list({.attention = true})) {
    // A tree with unread news, or with an owner, may change between the reading and the reconciling.
    if (!(head.summary.attention & ledger::kUnknownOutcome) || (head.summary.attention & ledger::kLateNews))
      continue;
    if (!head.owner.empty()) continue;
    const Value report = ledger::Operator{core_}.show(head.id, true);
    for (const Value& receipt : report["receipts"].as_list()) {
      if (!to_text(receipt["attention"]).ends_with("a person must reconcile it")) continue;
      was_asked = true;
      reconcile(receipt);
    }
  }
  return was_asked;
}

void Person::reconcile(const Value& receipt) {
  const Order& order = world_.orders().at(receipt["payloads"]["input"].as_uint());
  if (order.on_the_way > 0) return;
  const bool is_about_execution = receipt["outcome"] == "unknown";
  const Outcome outcome = order.stands == is_about_execution ? Outcome::Succeeded : Outcome::Failed;
  const Value output = outcome == Outcome::Succeeded ? Value{order.number} : Value{};
  stage_.note("reconcile", "{} {} {}", receipt["id"].as_string(), is_about_execution ? "execution" : "undo",
              to_string(outcome));
  try {
    ledger::Operator{core_}.reconcile(receipt["id"].as_string(), {outcome, output, "the partner said so"});
  } catch (const Error& error) {
    stage_.broken("a person was refused what the ledger had asked of them: " + error.message());
  }
}

}  // namespace ebb::simulation
