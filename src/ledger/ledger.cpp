#include "ebb/ledger.hpp"

#include "ledger/calls/action.hpp"
#include "ledger/calls/boundary.hpp"
#include "ledger/calls/lookup.hpp"
#include "ledger/calls/reconcile.hpp"
#include "ledger/calls/rollback.hpp"
#include "ledger/operator/operator.hpp"
#include "ledger/operator/report.hpp"
#include "ledger/stores/memory_store.hpp"
#include "ledger/worker/drain.hpp"
#include "ledger/worker/worker.hpp"

namespace ebb {
namespace {

void run_in_scope(ledger::Core& core, const ledger::NewScope& scope,
                  const std::function<void(Boundary&)>& body) {
  ledger::run_boundary(core, scope, [&](const ledger::Position& position) {
    Boundary boundary{position};
    body(boundary);
    return Value{};
  });
}

ledger::NewScope automatic_scope(const BoundaryOptions& options, const ScopeKey* key = nullptr) {
  const auto kind = options.best_effort ? ledger::ScopeKind::BestEffort : ledger::ScopeKind::Required;
  return {kind, options.name, options.strict_order, key};
}

std::vector<ListedScope> as_listed(const std::vector<ledger::Head>& heads) {
  std::vector<ListedScope> scopes;
  scopes.reserve(heads.size());
  for (const ledger::Head& head : heads) {
    const std::vector<std::string_view> attention = ledger::attention_names(head.summary.attention);
    scopes.push_back({.ref = {head.id, head.id},
                      .name = head.origin.name,
                      .status = std::string{to_string(head.summary.status)},
                      .attention = {attention.begin(), attention.end()},
                      .reason = ledger::reason_of(head.summary),
                      .created_at = head.origin.created_at});
  }
  return scopes;
}

}  // namespace

std::shared_ptr<ledger::Store> memory_store() { return ledger::make_memory_store(); }

detail::AnyEffect::AnyEffect(ledger::Core& core, ledger::Definition definition)
    : core_{&core}, definition_{std::make_shared<ledger::Definition>(std::move(definition))} {
  core.definitions().add(definition_);
}

Executed<Value> detail::AnyEffect::execute(Value input) const {
  auto [output, receipt] = ledger::execute(*core_, definition_, std::move(input));
  return {std::move(output), std::move(receipt)};
}

ReceiptRef detail::AnyEffect::queue(Value input) const {
  return ledger::queue_until_kept(*core_, definition_, std::move(input));
}

UnitResult detail::AnyEffect::recover(const ReceiptRef& receipt, const RecoverOptions& options) const {
  if (receipt.effect_id != id()) throw ledger::no_such_receipt(*core_, {receipt.id, id()});
  return ledger::recover(*core_, receipt, options);
}

ScopeRef Boundary::ref() const { return ledger::ref_of(position_); }

RollbackResult Boundary::rollback(const RecoverOptions& options) const {
  return ledger::rollback_own(position_, options);
}

LedgerWorker::LedgerWorker(std::unique_ptr<ledger::Worker> worker) : worker_{std::move(worker)} {
  worker_->start();
}
LedgerWorker::LedgerWorker(LedgerWorker&&) noexcept = default;
LedgerWorker::~LedgerWorker() = default;

Ledger::Ledger(std::shared_ptr<ledger::Store> store, LedgerOptions options)
    : Ledger{std::make_unique<ledger::Core>(std::move(store),
                                            ledger::Options{.name_space = std::move(options.name_space),
                                                            .lease = options.lease,
                                                            .retention = options.retention,
                                                            .capacity = options.capacity,
                                                            .history = options.history})} {}
Ledger::Ledger(std::unique_ptr<ledger::Core> core) : core_{std::move(core)} {}
Ledger::~Ledger() = default;

RollbackResult Ledger::rollback(const ScopeRef& scope, const RecoverOptions& options) {
  return ledger::rollback(*core_, scope, options);
}

UnitResult Ledger::recover(const ReceiptRef& receipt, const RecoverOptions& options) {
  return ledger::recover(*core_, receipt, options);
}

EffectReceipt Ledger::reconcile(const ReceiptRef& receipt, const Resolution& resolution) {
  return ledger::reconcile(*core_, receipt, resolution);
}

EffectReceipt Ledger::receipt(const ReceiptRef& receipt) { return ledger::read_receipt(*core_, receipt); }

bool Ledger::dismiss(const ScopeRef& scope, const std::string& reason) {
  return ledger::Operator{*core_}.dismiss(scope.id, reason);
}

std::vector<ListedScope> Ledger::list(const ListOptions& options) {
  return as_listed(ledger::Operator{*core_}.heads(
      {.attention = options.attention, .after = options.after, .limit = options.limit}));
}

std::vector<ListedScope> Ledger::drain(std::size_t concurrency) {
  return as_listed(ledger::drain(*core_, {.concurrency = concurrency}));
}

LedgerWorker Ledger::start_worker(std::size_t concurrency) {
  if (concurrency == 0) throw EffectError{"EFFECT_INVALID", "a worker's concurrency must be at least 1"};
  return LedgerWorker{std::make_unique<ledger::Worker>(*core_, ledger::WorkerLimits{concurrency})};
}

void Ledger::run_automatic(const AnyBody& body, const BoundaryOptions& options) {
  run_in_scope(*core_, automatic_scope(options), body);
}

void Ledger::run_passive(const AnyBody& body, const std::string& name, const ScopeKey* key) {
  run_in_scope(*core_, {.kind = ledger::ScopeKind::Passive, .label = name, .key = key}, body);
}

Value Ledger::run_keyed(const ScopeKey& key, const std::function<Value(Boundary&)>& body,
                        const BoundaryOptions& options) {
  return ledger::run_boundary(*core_, automatic_scope(options, &key), [&](const ledger::Position& position) {
    Boundary boundary{position};
    return body(boundary);
  });
}

}  // namespace ebb
