#include "sdk/requests.hpp"

#include <unordered_map>

#include <fmt/format.h>

#include "ledger/calls/action.hpp"
#include "ledger/calls/boundary.hpp"
#include "ledger/calls/late_report.hpp"
#include "ledger/calls/lookup.hpp"
#include "ledger/calls/reconcile.hpp"
#include "ledger/calls/rollback.hpp"
#include "ledger/operator/lost_handlers.hpp"
#include "ledger/operator/operator.hpp"
#include "ledger/operator/overview.hpp"
#include "ledger/tree/storable.hpp"
#include "ledger/worker/drain.hpp"
#include "sdk/errors.hpp"
#include "sdk/params.hpp"
#include "sdk/tags.hpp"

namespace ebb::sdk {
namespace {

constexpr std::size_t kUsualConcurrency = 16;
constexpr std::size_t kHighestConcurrency = 2048;
constexpr std::size_t kUsualPage = 100;

void require_open_callback(const Requests::InHand& in_hand, std::string_view what) {
  if (in_hand.context) return;
  throw EffectError{"EFFECT_SCOPE_TERMINAL",
                    fmt::format("{} cannot start, because the scope around it has ended; start it in a new "
                                "boundary, outside that one",
                                what)};
}

ledger::ScopeKind scope_kind_in(const Params& params) {
  const std::string kind = params.choice("kind", {"required", "best-effort", "passive"});
  if (kind.empty()) throw InvalidParams{"`kind` must be given"};
  if (kind == "passive") return ledger::ScopeKind::Passive;
  return kind == "best-effort" ? ledger::ScopeKind::BestEffort : ledger::ScopeKind::Required;
}

std::optional<ScopeKey> key_in(const Params& params, const Program& program) {
  ScopeKey key{params.text("key"), program.read(params["inputs"])};
  key.lifetime = params.length("keyLifetime", key.lifetime);
  if (params.has("key")) return key;
  if (!params.names("key") && (params.has("inputs") || params.has("keyLifetime")))
    throw InvalidParams{"`inputs` and `keyLifetime` go only with a `key`"};
  return std::nullopt;
}

RecoverOptions recover_options_in(const Params& params, const CancellationToken& signal) {
  const bool is_forced = params.choice("conflict", {"fail", "force"}) == "force";
  return {params.text("reason"), is_forced ? Conflict::Force : Conflict::Fail, signal};
}

std::size_t concurrency_in(const Params& params) {
  const std::size_t concurrency = params.count("concurrency", kUsualConcurrency);
  if (concurrency <= kHighestConcurrency) return concurrency;
  throw InvalidParams{fmt::format("`concurrency` must be at most {}", kHighestConcurrency)};
}

/// With the fields that are the same for every effect of a program.
Value receipt_for_a_program(const EffectReceipt& receipt) {
  Map fields = to_value(receipt).into_map();
  fields.set("effectKind", "custom");
  fields.set("scopeId", receipt.scope.id);
  fields.set("attemptCount", 1);
  if (receipt.recovery != Availability::Irreversible && receipt.outcome != Outcome::Failed)
    fields.set("recoveryUnitId", receipt.ref.id);
  return fields;
}

ledger::LateReport late_report_in(const Params& params, const Program& program) {
  if (params.has("error")) {
    const ProgramError error{rpc::Fault::from(params["error"]), 0};
    const bool is_unknown = error.in_doubt() && !is_refusal(error);
    return {.outcome = is_unknown ? Outcome::Unknown : Outcome::Failed,
            .error = std::make_exception_ptr(error)};
  }
  try {
    Value output = program.read(params["result"]);
    ledger::require_within_limits(output, ledger::kMaxOutputBytes, "the output");
    return {Outcome::Succeeded, std::move(output)};
  } catch (const Error&) {
    return {.outcome = Outcome::Unknown, .error = std::current_exception()};
  }
}

}  // namespace

Requests::Method Requests::method(std::string_view name) {
  static const std::unordered_map<std::string_view, Method> kMethods{
      {"effect.run", &Requests::run_effect},
      {"effect.queue", &Requests::queue_effect},
      {"scope.run", &Requests::run_scope},
      {"scope.rollback", &Requests::roll_back},
      {"scope.list", &Requests::list},
      {"scope.show", &Requests::show},
      {"scope.dismiss", &Requests::dismiss},
      {"receipt.recover", &Requests::recover},
      {"receipt.reconcile", &Requests::reconcile},
      {"receipt.get", &Requests::get_receipt},
      {"drain", &Requests::drain},
      {"worker.start", &Requests::start_worker},
      {"worker.stop", &Requests::stop_worker}};
  const auto found = kMethods.find(name);
  return found == kMethods.end() ? nullptr : found->second;
}

const std::shared_ptr<const ledger::Definition>& Requests::effect_to_call(const InHand& in_hand) const {
  const Params params{in_hand.request.params, {"within", "effect", "input"}};
  const std::shared_ptr<const ledger::Definition>& definition = effects_.find(params.integer("effect"));
  require_open_callback(in_hand, definition->id);
  return definition;
}

Value Requests::run_effect(const InHand& in_hand) {
  Value input = program_.read(in_hand.request.params["input"]);
  return to_value(ledger::execute(core_, effect_to_call(in_hand), std::move(input)).receipt);
}

Value Requests::queue_effect(const InHand& in_hand) {
  Value input = program_.read(in_hand.request.params["input"]);
  return to_value(ledger::queue_until_kept(core_, effect_to_call(in_hand), std::move(input)));
}

Value Requests::run_scope(const InHand& in_hand) {
  const Params params{in_hand.request.params,
                      {"within", "kind", "name", "order", "key", "inputs", "keyLifetime"}};
  const std::optional<ScopeKey> key = key_in(params, program_);
  const std::string name = params.text("name");
  const ledger::NewScope wanted{scope_kind_in(params), name,
                                params.choice("order", {"resource", "strict"}) == "strict",
                                key ? &*key : nullptr};
  require_open_callback(in_hand, "a boundary");

  bool has_run = false;
  const Value result = ledger::run_boundary(core_, wanted, [&](const ledger::Position& position) {
    has_run = true;
    return program_.read(program_.call("scope.body", {{"scope", to_value(ledger::ref_of(position))}}));
  });
  return has_run ? Map{} : Map{{"repeated", true}, {"result", with_tags(result)}};
}

Value Requests::roll_back(const InHand& in_hand) {
  const Params params{in_hand.request.params, {"within", "scope", "body", "reason", "conflict", "cancelled"}};
  const CancellationSource signal{in_hand.signal};
  if (params.flag("cancelled")) signal.cancel();
  const RecoverOptions options = recover_options_in(params, signal.token());
  if (const InvokeContext* body = program_.context_of(params["body"]); body && body->boundary()) {
    const InvokeContext kept = *body;  // the body may end meanwhile
    return to_value(ledger::rollback_own(*ledger::Position::of(kept), options));
  }
  ScopeRef scope;
  from_value(params["scope"], scope);
  return to_value(ledger::rollback(core_, scope, options));
}

Value Requests::recover(const InHand& in_hand) {
  const Params params{in_hand.request.params, {"within", "receipt", "effect", "reason", "conflict"}};
  ReceiptRef receipt;
  from_value(params["receipt"], receipt);
  if (params.has("effect")) {
    const std::string& id = effects_.find(params.integer("effect"))->id;
    if (receipt.effect_id != id) throw ledger::no_such_receipt(core_, {receipt.id, id});
  }
  return to_value(ledger::recover(core_, receipt, recover_options_in(params, {})));
}

Value Requests::reconcile(const InHand& in_hand) {
  const Params params{in_hand.request.params, {"within", "receipt", "outcome", "output", "reason"}};
  const Value& outcome = params["outcome"];
  const Resolution resolution{outcome == "succeeded" ? Outcome::Succeeded
                              : outcome == "failed"  ? Outcome::Failed
                                                     : Outcome::Unknown,
                              program_.read(params["output"]), params.text("reason")};
  return receipt_for_a_program(
      ledger::reconcile(core_, ledger::receipt_to_reconcile(core_, params["receipt"]), resolution));
}

Value Requests::get_receipt(const InHand& in_hand) {
  const Params params{in_hand.request.params, {"within", "receipt"}};
  ReceiptRef receipt;
  from_value(params["receipt"], receipt);
  return receipt_for_a_program(ledger::read_receipt(core_, receipt));
}

Value Requests::list(const InHand& in_hand) {
  const Params params{in_hand.request.params,
                      {"within", "attention", "status", "resource", "after", "limit"}};
  const std::string status = params.choice("status", {"open", "closed", "rolling_back", "completed"});
  const ledger::ListQuery query{.attention = params.flag("attention"),
                                .status = ledger::parse_scope_status(status),
                                .after = params.text("after"),
                                .limit = params.count("limit", kUsualPage)};
  const ledger::Operator books{core_};
  return ledger::Overview{core_}.rows(
      params.has("resource") ? books.heads_by_resource(query, params.text("resource")) : books.heads(query));
}

Value Requests::show(const InHand& in_hand) {
  const Params params{in_hand.request.params, {"within", "id"}};
  const ledger::Operator books{core_};
  Map report = books.show(params.text("id")).into_map();
  report.set("workers", books.workers());
  return report;
}

Value Requests::dismiss(const InHand& in_hand) {
  const Params params{in_hand.request.params, {"within", "id", "reason"}};
  return ledger::Operator{core_}.dismiss(params.text("id"), params.text("reason"));
}

Value Requests::drain(const InHand& in_hand) {
  const std::size_t concurrency = concurrency_in({in_hand.request.params, {"within", "concurrency"}});
  effects_.require_all_defined();
  const auto spawn = [&](std::function<void()> work) {
    return io::spawn([&, work = std::move(work)] {
      const Program::Serving serving{program_, in_hand.request};
      work();
    });
  };
  return ledger::Overview{core_}.rows(ledger::drain(core_, {concurrency, spawn}));
}

Value Requests::start_worker(const InHand& in_hand) {
  const std::size_t concurrency = concurrency_in({in_hand.request.params, {"within", "concurrency"}});
  effects_.require_all_defined();
  if (worker_) return nullptr;
  worker_ = std::make_unique<ledger::Worker>(core_, ledger::WorkerLimits{concurrency});
  worker_->start();
  ledger::warn_of_missing_handlers(core_);
  return nullptr;
}

Value Requests::stop_worker(const InHand& in_hand) {
  const Params none{in_hand.request.params, {"within"}};
  if (InvokeContext::current().sending()) {
    throw EffectError{"EFFECT_INVALID",
                      "an executor, an undo or a `verify` cannot stop the worker, which may wait for it"};
  }
  std::unique_ptr<ledger::Worker> worker = std::move(worker_);
  if (worker) worker->stop();
  const std::lock_guard after_earlier_stops{stopping_};
  worker.reset();
  return nullptr;
}

Value Requests::check_lease(const Value& given) {
  const Params params{given, {"within", "call"}};
  const InvokeContext* found = program_.context_of(params["call"]);
  if (!found || !found->sending()) throw InvalidParams{"`call` must be a send that has no answer yet"};
  const InvokeContext context = *found;
  core_.renew_lease();
  List lease = lease_of_send(core_, context);
  if (lease[0] != 0) return lease;
  throw EffectError{ledger::kStoreUnavailable,
                    "nothing was sent, because this process had lost its lease or its scope"};
}

void Requests::take_news(const Value& given) {
  const Params params{given, {"within", "send", "result", "error"}};
  ledger::report_late(core_, params.text("send"), late_report_in(params, program_));
}

}  // namespace ebb::sdk
