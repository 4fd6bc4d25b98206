#include "sdk/effects.hpp"

#include <fmt/format.h>

#include "context/sending.hpp"
#include "ledger/calls/late_report.hpp"
#include "ledger/tree/ids.hpp"
#include "sdk/errors.hpp"
#include "sdk/params.hpp"
#include "sdk/tags.hpp"
#include "value/text.hpp"

namespace ebb::sdk {
namespace {

using ledger::Call;
using ledger::Phase;

template <class Clock>
std::int64_t millis_after(ledger::Millis length) {
  return std::chrono::floor<ledger::Millis>(Clock::now().time_since_epoch() + length).count();
}

/// The callbacks of one effect. A definition's functions each hold a copy.
class Callbacks {
 public:
  Callbacks(Program& program, ledger::Core& core, std::int64_t effect)
      : program_{program}, core_{core}, effect_{effect} {}

  Value resource() const { return program_.call("effect.resource", {{"effect", effect_}}); }

  Value capture(const Call& call) const {
    return program_.read(
        program_.call("effect.capture", {{"effect", effect_}, {"receipt", to_value(call.receipt)}}));
  }

  Value send(Phase phase, const Call& call) const {
    Map params = params_of(phase, call);
    params.set("send", ledger::send_id(call));
    params.set("lease", lease_of_send(core_, InvokeContext::current()));
    return program_.send(phase == Phase::Execution ? "effect.execute" : "effect.recover", std::move(params));
  }

  Value read(const Value& travelled) const { return program_.read(travelled); }

  ledger::Finding verify(Phase phase, const Call& call) const {
    Map params = params_of(phase, call);
    params.set("phase", phase == Phase::Execution ? "execute" : "recover");
    const Params verdict{program_.call("effect.verify", std::move(params)), {"outcome", "output"}};
    const std::string outcome = verdict.choice("outcome", {"succeeded", "failed", "unknown"});
    if (outcome == "succeeded") return {Outcome::Succeeded, read(verdict["output"])};
    return {outcome == "failed" ? Outcome::Failed : Outcome::Unknown};
  }

 private:
  static constexpr std::size_t kMostParams = 14;

  Map params_of(Phase phase, const Call& call) const {
    Map params;
    params.reserve(kMostParams);
    params.set("effect", effect_);
    params.set("receipt", to_value(call.receipt));
    params.set("scope", to_value(call.scope));
    params.set("idempotencyKey", call.idempotency_key);
    params.set("attempt", call.attempt);
    const rpc::Request* request = program_.served();
    if (!request || request->method != "effect.run") params.set("input", with_tags(call.input));
    if (phase == Phase::Execution) return params;
    params.set("output", with_tags(call.output));
    params.set("captured", with_tags(call.captured));
    params.set("resource", call.resource);
    params.set("conflict", to_string(call.conflict));
    return params;
  }

  Program& program_;
  ledger::Core& core_;
  std::int64_t effect_;
};

ledger::Change change_from(const Value& given, Phase phase, const Callbacks& callbacks) {
  const Params safeguards{given, {"idempotent", "idempotentFor", "verify", "verifyAfter"}};
  ledger::Change change{.idempotent = safeguards.text("idempotent"),
                        .verify_after = safeguards.length("verifyAfter", {}),
                        .throws_own_errors = true};
  if (safeguards.has("idempotentFor") && change.idempotent.empty())
    throw InvalidParams{"`idempotentFor` goes only with `idempotent`"};
  change.idempotent_for = safeguards.length("idempotentFor", change.idempotent_for);
  change.send = [callbacks, phase](const Call& call) { return callbacks.send(phase, call); };
  change.keep = [callbacks](const Call&, const Value& result) { return callbacks.read(result); };
  change.refused = [](const Call&, const Error& error) { return is_refusal(error); };
  if (safeguards.flag("verify"))
    change.verify = [callbacks, phase](const Call& call) { return callbacks.verify(phase, call); };
  return change;
}

ledger::Definition definition_from(const Params& params, const Callbacks& callbacks) {
  ledger::Definition definition{.id = params.text("id"),
                                .version = params.has("version") ? params.integer("version") : 1,
                                .execute = change_from(params["execute"], Phase::Execution, callbacks),
                                .unneeded = params.text("unneeded"),
                                .lists_conflicts = params.choice("onConflict", {"list"}) == "list"};
  if (params.has("recover")) definition.recover = change_from(params["recover"], Phase::Recovery, callbacks);
  if (params.flag("resource"))
    definition.resource = [callbacks](const Call&) { return callbacks.resource(); };
  if (params.flag("capture"))
    definition.capture = [callbacks](const Call& call) { return callbacks.capture(call); };
  return definition;
}

}  // namespace

void Effects::define(const Value& params) {
  const std::int64_t effect = params["effect"].is_int() ? params["effect"].as_int() : 0;
  try {
    add(params);
  } catch (const Error&) {
    refused_.emplace(effect, std::current_exception());
    throw;
  }
}

void Effects::add(const Value& params) {
  try {
    const Params given{
        params,
        {"effect", "id", "version", "resource", "capture", "execute", "recover", "unneeded", "onConflict"}};
    const std::int64_t effect = given.integer("effect");
    if (defined_.contains(effect)) throw InvalidParams{"its number is another effect's"};
    auto definition =
        std::make_shared<const ledger::Definition>(definition_from(given, {program_, core_, effect}));
    core_.definitions().add(definition);
    defined_.emplace(effect, std::move(definition));
  } catch (const InvalidParams& error) {
    throw InvalidParams{fmt::format("effect '{}': {}", to_text(params["id"]), error.message())};
  }
}

const std::shared_ptr<const ledger::Definition>& Effects::find(std::int64_t effect) const {
  if (refused_.contains(effect)) std::rethrow_exception(refused_.at(effect));
  if (!defined_.contains(effect)) throw InvalidParams{fmt::format("no effect has the number {}", effect)};
  return defined_.at(effect);
}

void Effects::require_all_defined() const {
  if (!refused_.empty()) std::rethrow_exception(refused_.begin()->second);
}

List lease_of_send(ledger::Core& core, const InvokeContext& context) {
  // Read first: if the send's owner is not fenced afterwards, this was its renewal.
  const ledger::Millis ends = core.lease().renewed().value_or(ledger::Millis{}) + core.lease().length();
  if (context.cancellation().is_cancelled() || !context.sending()->may_send()) return {0, 0};
  // The clocks are read before the uptime, so that a pause in between shortens the lease.
  const std::int64_t monotonic = millis_after<std::chrono::steady_clock>(ends);
  const std::int64_t wall = millis_after<std::chrono::system_clock>(ends);
  const std::int64_t uptime = core.environment().uptime().count() + 1;
  return {monotonic - uptime, wall - uptime};
}

}  // namespace ebb::sdk
