#include "modules/effect/change.hpp"

#include <algorithm>

#include "context/departure.hpp"
#include "context/reporting.hpp"
#include "kernel/failure.hpp"
#include "kernel/retry.hpp"
#include "kernel/timeout.hpp"

namespace ebb::modules::effect {
namespace {

/// A field's expressions. Beside the call they may see one more value, such as `result`.
class CallFormula {
 public:
  explicit CallFormula(const Config& config, const std::string& subject = "result")
      : formula_{config.formula({"inputs", "effect", "output", "captured", "resource", subject})},
        reads_effect_{formula_ && formula_.reads("effect")} {}

  explicit operator bool() const { return static_cast<bool>(formula_); }
  bool reads_key() const { return formula_.reads("effect", "idempotencyKey"); }

  Value operator()(const ledger::Call& call, const Value& subject = {}) const {
    Value effect;
    if (reads_effect_) {
      effect = Map{{"idempotencyKey", call.idempotency_key},
                   {"receiptId", call.receipt.id},
                   {"conflict", to_string(call.conflict)},
                   {"scope", to_value(call.scope)},
                   {"attempt", call.attempt}};
    }
    return formula_(call.input, effect, call.output, call.captured, call.resource, subject);
  }

 private:
  Formula formula_;
  bool reads_effect_;
};

/// The `invoke`, `inputs` and `output` that a capture, a change and a verification all have.
class Invocation {
 public:
  explicit Invocation(const Config& config)
      : target_{config["invoke"].ref()}, inputs_{config["inputs"]}, output_{config["output"]} {}

  Value inputs(const ledger::Call& call) const { return inputs_ ? inputs_(call) : Map{}; }
  bool passes_key() const { return inputs_.reads_key(); }
  const Ref& target() const { return target_; }
  Value invoke(const ledger::Call& call) const { return target_.invoke(inputs(call)); }
  Value output(const ledger::Call& call, const Value& result) const {
    return output_ ? output_(call, result) : result;
  }

 private:
  Ref target_;
  CallFormula inputs_;
  CallFormula output_;
};

void compile_verify(const Config& config, const CheckOutput& check_output, ledger::Change& change) {
  change.verify_after = config["after"].duration();
  change.verify = [invocation = Invocation{config}, succeeded = CallFormula{config["succeeded"]},
                   failed = CallFormula{config["failed"]},
                   check_output](const ledger::Call& call) -> ledger::Finding {
    const Value result = invocation.invoke(call);
    if (succeeded(call, result).as_bool())
      return {Outcome::Succeeded, check_output(invocation.output(call, result))};
    return {failed(call, result).as_bool() ? Outcome::Failed : Outcome::Unknown};
  };
}

void compile_retry(const Config& config, ledger::Change& change) {
  const auto names_doubt = [](const Config& code) { return code.text() == "EFFECT_OUTCOME_AMBIGUOUS"; };
  const bool retries_doubt = std::ranges::none_of(config["nonRetryable"].items(), names_doubt);
  change.retry = [policy = kernel::RetryPolicy{config}, retries_doubt](int failures, const Error& error) {
    // A step's policy stops at any unknown outcome. The change's own is the ledger's to judge; an inner
    // action's is not.
    const bool is_own_doubt = error.code() == "EFFECT_OUTCOME_AMBIGUOUS" && error.data()["receipt"].is_null();
    const bool again =
        failures <= policy.retries() && (is_own_doubt ? retries_doubt : policy.may_retry(error));
    return again ? std::optional{policy.delay(failures)} : std::nullopt;
  };
}

}  // namespace

std::function<Value(const ledger::Call&)> compile_capture(const Config& config) {
  if (!config) return {};
  return [invocation = Invocation{config}](const ledger::Call& call) {
    return invocation.output(call, invocation.invoke(call));
  };
}

ledger::Change compile_change(const Config& config, const std::string& label,
                              const CheckOutput& check_output) {
  ledger::Change change;
  if (!config) return change;
  const Invocation invocation{config};
  change.compose = [invocation](const ledger::Call& call) { return invocation.inputs(call); };
  change.send = [target = invocation.target(), label,
                 timeout = config["timeout"].duration()](const ledger::Call& call) {
    if (Departure* departure = departure_of(InvokeContext::current())) departure->allow(timeout);
    return kernel::StepTimeout{timeout, label}.call([&] { return target.invoke(call.request); });
  };
  change.sends_key = invocation.passes_key();
  change.keep = [invocation, check_output](const ledger::Call& call, const Value& result) {
    return check_output(invocation.output(call, result));
  };
  change.idempotent = config["idempotent"].text();
  change.idempotent_for = config["idempotentFor"].duration(change.idempotent_for);
  if (config["verify"]) compile_verify(config["verify"], check_output, change);
  if (config["retry"]) compile_retry(config["retry"], change);
  if (config["refused"]) {
    change.refused = [refused = CallFormula{config["refused"], "error"}](const ledger::Call& call,
                                                                         const Error& error) {
      return refused(call, kernel::describe_failure(error)).as_bool();
    };
  }
  return change;
}

}  // namespace ebb::modules::effect
