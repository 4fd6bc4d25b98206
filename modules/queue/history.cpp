#include "modules/queue/history.hpp"

#include "ledger/calls/boundary.hpp"
#include "ledger/calls/keys.hpp"

namespace ebb::modules::queue {
namespace {

Value encode_history(const History& history) {
  const auto millis = [](WallTime time) { return time.time_since_epoch().count(); };
  return Map{{"failures", history.failures},
             {"deaths", history.deaths},
             {"running", history.is_running},
             {"retryAt", millis(history.retry_at)},
             {"unsettledSince", millis(history.unsettled_since)},
             {"verdict", history.verdict}};
}

History decode_history(const Value& stored) {
  const auto time = [&](std::string_view name) {
    return WallTime{std::chrono::milliseconds{stored[name].as_int()}};
  };
  return {.failures = stored["failures"].as_int(),
          .deaths = stored["deaths"].as_int(),
          .is_running = stored["running"].as_bool(),
          .retry_at = time("retryAt"),
          .unsettled_since = time("unsettledSince"),
          .verdict = stored["verdict"]};
}

History load_history(const ledger::Position& position) {
  const ledger::Lock lock = position.owned->lock();
  const std::optional<Value>& stored = position.scope->payloads()[ledger::Slot::Output];
  return stored ? decode_history(*stored) : History{};
}

void save_history(const ledger::Position& position, const History& history) {
  ledger::Lock lock = position.owned->lock();
  position.owned->tree().keep(*position.scope, ledger::Slot::Output, encode_history(history));
  position.owned->save(lock);
}

}  // namespace

/// The ledger lets the calls of one process into a passive scope together.
class Histories::Turn {
 public:
  Turn(Histories& histories, const std::string& digest, const CancellationToken& cancellation)
      : histories_{histories}, digest_{digest} {
    std::unique_lock lock{histories_.mutex_};
    histories_.turn_ended_.wait(lock, [&] { return !histories_.in_hand_.contains(digest_); }, cancellation);
    histories_.in_hand_.insert(digest_);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::lock_guard lock{histories_.mutex_};
    histories_.in_hand_.erase(digest_);
    histories_.turn_ended_.notify_all();
  }

 private:
  Histories& histories_;
  const std::string& digest_;
};

Histories::Histories(ledger::Core& core, std::string name, std::string path)
    : core_{core}, name_{std::move(name)}, path_{std::move(path)} {}

ledger::NewScope Histories::scope_with(const ScopeKey& key) const {
  return {ledger::ScopeKind::Passive, name_, false, &key, path_};
}

bool Histories::may_have(const std::string& digest) const {
  return ledger::may_be_in_use(core_, scope_with({digest}));
}

void Histories::with_history(const std::string& digest, const CancellationToken& cancellation,
                             const std::function<void(History&, const Save&)>& work) {
  const Turn turn{*this, digest, cancellation};
  const InvokeContext& caller = InvokeContext::current();
  ledger::run_boundary(core_, scope_with({digest}), [&](const ledger::Position& position) {
    const ContextScope outside_the_scope{caller};
    History history = load_history(position);
    work(history, [&] { save_history(position, history); });
    return Value{};
  });
}

}  // namespace ebb::modules::queue
