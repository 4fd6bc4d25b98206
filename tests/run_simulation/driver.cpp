#include "tests/run_simulation/driver.hpp"

#include "context/sending.hpp"
#include "ledger/calls/action.hpp"
#include "tests/run_simulation/place.hpp"
#include "value/text.hpp"

namespace ebb::simulation::runs {
namespace {

constexpr Millis kPartnerLatency{60};
constexpr Millis kCallTimeout{100};
/// No request lands later than this after it was sent, which is what `verify.after` declares.
constexpr Millis kSlowestRequest{500};

enum class Mishap : std::uint8_t { None, Unreachable, RequestLost, AnswerLost, LandsAfterTimeout };

}  // namespace

Driver::Driver(Stage& stage, const std::shared_ptr<Machine>& machine, World& world, const Plan& plan,
               CancellationToken shutdown)
    : Workplace{faulty_store(stage, *machine, *world.ledger),
                simulated_options(machine, std::move(shutdown))},
      stage_{stage},
      machine_{*machine},
      world_{world},
      ledger_{*world.ledger},
      journal_{*world.journal} {
  for (const std::string_view action : kActions) {
    if (action != plan.gone_action) definitions().add(actions_[action] = define(action));
  }
}

std::shared_ptr<const ledger::Definition> Driver::define(std::string_view action) {
  const bool is_verified = action == kVerifiedAction;
  ledger::Definition definition{
      .id = std::string{action},
      .execute = {.send = [this, is_verified](const ledger::Call& call) { return send(call, is_verified); }},
      .recover = {.send = std::bind_front(&Driver::send_undo, this)}};
  definition.execute.refused = [](const ledger::Call&, const Error& error) {
    return error.code() == "DECLINED";
  };
  if (action != kUnguardedAction) definition.recover.idempotent = "it names the change";
  if (action != kUnguardedAction && !is_verified) definition.execute.idempotent = "the partner keeps keys";
  if (is_verified) {
    definition.execute.verify = std::bind_front(&Driver::verify, this);
    definition.execute.verify_after = kSlowestRequest;
  }
  return std::make_shared<const ledger::Definition>(std::move(definition));
}

Value Driver::act(std::string_view action, const std::string& place) {
  machine_.throw_if_dead();
  Run& run = world_.run_at(place);
  run.calls.insert(place);
  if (!run.ledger_of_receipts) run.ledger_of_receipts = &ledger_;
  try {
    return ledger::execute(*this, actions_.at(action), place).output;
  } catch (const Error& error) {
    stage_.note("action threw", "{}: {} {}: {}", machine_.name(), place, error.code(), error.message());
    // Nothing can tell what became of one that was cut short.
    if (action == kUnguardedAction && error.code() == "EFFECT_OUTCOME_AMBIGUOUS") world_.note_trouble(place);
    throw;
  }
}

void Driver::probe(const std::string& place, std::string_view what, const Value& detail) {
  machine_.throw_if_dead();
  check_fences(place, journal_.find(run_of(place))->owner);
  const std::shared_ptr<void> way_back{nullptr, [this](void*) { machine_.sleep(stage_.up_to(Millis{10})); }};
  world_.probe(place, what, detail);
}

Value Driver::send(const ledger::Call& call, bool may_be_slow) {
  const std::string place = to_text(call.input);
  const std::string& key = call.idempotency_key;
  reach_the_wire(place, call);
  const Mishap mishap =
      has_mishap() ? static_cast<Mishap>(1 + stage_.below(may_be_slow ? 4 : 3)) : Mishap::None;
  stage_.note("send", "{}: {}, mishap {}", machine_.name(), place, static_cast<int>(mishap));
  if (mishap != Mishap::None) world_.note_trouble(place);
  if (mishap == Mishap::Unreachable) throw Error{"UNREACHABLE", "the partner refused the connection"};
  if (mishap == Mishap::RequestLost) time_out();
  if (!world_.run_at(place).changes.contains(key) && world_.refuses(place))
    throw Error{"DECLINED", "the partner declines"};
  if (mishap == Mishap::LandsAfterTimeout) {
    stage_.after(stage_.up_to(kSlowestRequest - Millis{1}), [this, place, key] { world_.make(place, key); });
    time_out();
  }
  world_.make(place, key);
  if (mishap == Mishap::AnswerLost) time_out();
  travel();
  return key;
}

Value Driver::send_undo(const ledger::Call& call) {
  const std::string place = to_text(call.input);
  reach_the_wire(place, call);
  const Mishap mishap = has_mishap() ? static_cast<Mishap>(1 + stage_.below(3)) : Mishap::None;
  stage_.note("send undo", "{}: {}, mishap {}", machine_.name(), place, static_cast<int>(mishap));
  if (mishap == Mishap::Unreachable) throw Error{"UNREACHABLE", "the partner refused the connection"};
  if (mishap == Mishap::RequestLost) time_out();
  world_.undo(place, to_text(call.output));
  if (mishap == Mishap::AnswerLost) time_out();
  travel();
  return {};
}

ledger::Finding Driver::verify(const ledger::Call& call) {
  const std::string place = to_text(call.input);
  machine_.survive();
  if (has_mishap()) {
    world_.note_trouble(place);
    time_out();
  }
  const bool happened = world_.run_at(place).changes.contains(call.idempotency_key);
  stage_.note("verify", "{}: {} {}", machine_.name(), place, happened ? "happened" : "has not happened");
  travel();
  return {happened ? Outcome::Succeeded : Outcome::Failed, call.idempotency_key};
}

// A driver that sends without asking again is for the ledger's own simulation.
void Driver::reach_the_wire(const std::string& place, const ledger::Call& call) {
  machine_.throw_if_dead();
  const auto check_owner = [&] {
    const std::optional<ledger::StoredTree> tree = ledger_.direct->load(call.scope.run_id);
    check_fences(place, tree ? tree->head.owner : "");
  };
  check_owner();
  if (stage_.fault(machine_.weather().freeze_at_the_wire)) machine_.freeze();
  if (stage_.fault(machine_.weather().queue_at_the_wire)) machine_.sleep(stage_.up_to(kLongestFreeze));
  machine_.survive();
  if (InvokeContext::current().sending()->may_send()) return check_owner();
  stage_.note("send cancelled", "{}: {}", machine_.name(), place);
  throw Error{std::string{kCancelledCode}, "the send was cancelled before the wire"};
}

void Driver::check_fences(const std::string& place, const std::string& owner) {
  if (!machine_.owners.contains(owner))
    return stage_.broken(place + " was called by a process that did not have it");
  const auto in_ledger = ledger_.lease_ends.find(owner);
  if (in_ledger == ledger_.lease_ends.end() || in_ledger->second <= stage_.uptime())
    stage_.broken(place + " was called without a lease in the ledger");
  if (journal_.lease_end(owner) <= stage_.now())
    stage_.broken(place + " was called without a lease in the journal");
}

void Driver::travel() {
  machine_.sleep(stage_.up_to(kPartnerLatency));
  machine_.survive();
  // Some drivers stop waiting for the answer.
  if (InvokeContext::current().cancellation().is_cancelled() && stage_.chance(50)) {
    stage_.note("answer abandoned", "{}", machine_.name());
    throw Error{std::string{kCancelledCode}, "the call was cancelled", {.in_doubt = true}};
  }
}

void Driver::time_out() {
  machine_.sleep(kCallTimeout);
  machine_.survive();
  throw Error{"TIMEOUT", "the partner did not answer", {.in_doubt = true}};
}

}  // namespace ebb::simulation::runs
