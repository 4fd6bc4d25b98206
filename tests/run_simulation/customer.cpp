#include "tests/run_simulation/customer.hpp"

#include "modules/durable-local/operator/steering.hpp"
#include "value/text.hpp"

namespace ebb::simulation::runs {

Customer::Customer(Stage& stage, World& world, Fleet& fleet, const Product& product)
    : stage_{stage}, world_{world}, fleet_{fleet}, product_{product} {
  const std::set<std::string> tokens = product.places_of(Step::Kind::Await, run_.id);
  tokens_.assign(tokens.begin(), tokens.end());
}

void Customer::take_a_turn() {
  Process* process = fleet_.any_process();
  if (!process || run_.journal != world_.journal) return;
  despite_outages([&] {
    if (!has_started_) {
      process->start_run(run_.id);
      has_started_ = true;
      return;
    }
    if (!is_calm_ && !tokens_.empty() && stage_.chance(30))
      send_event(*process, tokens_[stage_.below(static_cast<int>(tokens_.size()))]);
    for (const std::string& token : run_.journal->open_waits(run_.id)) {
      if (is_calm_ || stage_.chance(answers_)) send_event(*process, token);
    }
    steer(*process, run_.journal->find(run_.id).value());
  });
}

void Customer::steer(Process& process, const StoredRun& stored) {
  if (is_calm_ ? is_out_of_patience_ && !stored.held.empty() : stage_.chance(cancels_)) cancel(process);
  if (!is_calm_ && stored.status == "failed" && stage_.chance(retries_)) retry(process);
}

void Customer::cancel(Process& process) {
  run_.cancel_was_asked = true;
  const bool is_taken = process.cancel_run(run_.id);
  stage_.note(is_taken ? "cancel" : "cancel too late", "{}", run_.id);
  run_.cancel_was_taken |= is_taken;
}

void Customer::retry(Process& process) {
  try {
    stage_.note("retry asked", "{}: {}", process.machine().name(), run_.id);
    engine::retry_run(process.store(), &process.core(), run_.id, "it should work now");
  } catch (const Error& error) {
    const bool lost_the_tree =
        error.code() == "EFFECT_SCOPE_BUSY" || error.code() == "EFFECT_OUTCOME_AMBIGUOUS";
    if (error.code() != "ERR_DURABLE_RETRY_REFUSED" && !lost_the_tree) throw;
    stage_.note(lost_the_tree ? "retry failed" : "retry refused", "{}", error.message());
  }
}

void Customer::send_event(Process& process, const std::string& token) {
  Wait& wait = run_.waits[token];
  if (wait.events.empty() || is_calm_ || stage_.chance(60)) wait.events.emplace_back();
  const std::size_t index = wait.events.size() - 1;
  Event& event = wait.events.back();
  // Every third has no id.
  const std::string id = index % 3 == 2 ? "" : std::to_string(index);
  const Millis keep = stage_.chance(40) ? stage_.up_to(2 * kLease) : Millis{};
  const Millis timeout = product_.step_at(token).length;
  const bool is_overdue =
      wait.opened && timeout > Millis::zero() && stage_.uptime() >= *wait.opened + timeout;

  ++event.live_sends;
  const Value answer = process.store()
                           .mailbox()
                           .deliver({token, Map{{"token", token}, {"index", index}}, id, keep})
                           .describe();
  const bool is_delivered = !answer["run"].is_null();
  const std::string outcome = is_delivered             ? "delivered"
                              : answer["kept"] == true ? "kept"
                                                       : to_text(answer["reason"]);
  stage_.note("event: " + outcome, "{}: {} #{}", process.machine().name(), token, index);
  if (answer["delivered"] == false) --event.live_sends;
  if (!is_delivered) return;
  if (is_overdue && run_.round == 0) stage_.broken(token + " took an event after its deadline");
  if (std::exchange(event.was_delivered, true) && !id.empty())
    stage_.broken(token + " took the same event twice");
}

}  // namespace ebb::simulation::runs
