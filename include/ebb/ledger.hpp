// Changes to the outside world that are recorded before they happen, and that any later process can undo.
//
// Every change made inside a boundary ends up kept, undone, or listed for attention, whatever dies when.
// All calls block, and any number of threads or fibers may make them at once. See docs/effects.md.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ebb/context.hpp"
#include "ebb/convert.hpp"
#include "ebb/detail/effect_definition.hpp"
#include "ebb/effects.hpp"

namespace ebb {

namespace ledger {
class Core;
class Store;
class Worker;
struct Position;
}  // namespace ledger

std::shared_ptr<ledger::Store> memory_store();
/// Creates the file if there is none. Several processes of one machine may share it.
std::shared_ptr<ledger::Store> sqlite_store(const std::string& path);
std::shared_ptr<ledger::Store> postgres_store(const std::string& url);

struct LedgerOptions {
  /// The application's name. Ledgers that share a store and a namespace finish each other's work.
  std::string name_space = "local";
  /// How long a silent process keeps its work.
  std::chrono::milliseconds lease = std::chrono::seconds{10};
  /// How long a finished scope can still be undone. Absent: for ever.
  std::optional<std::chrono::milliseconds> retention = std::chrono::days{30};
  /// How many outermost scopes may be open at once. One more throws EFFECT_OVERLOADED.
  std::size_t capacity = 16'384;
  /// How long a finished scope is kept at all, before a worker deletes it. Absent: for ever. Zero or less
  /// throws EFFECT_INVALID.
  std::optional<std::chrono::milliseconds> history{};
};

/// What an executor is told.
struct Execution {
  /// The same for every send of this execution. Give it to the other side.
  std::string idempotency_key;
  ReceiptRef receipt;
  ScopeRef scope;
  /// From 1. It rises only when every send under the current number has certainly failed, so a partner that
  /// replays a failure under the same key can be given the key with this number.
  std::int64_t attempt = 1;
};

/// What a recovery handler is told.
template <class Input, class Output, class Captured = Nothing>
struct Recovery {
  Input input;
  Output output;
  Captured captured;
  ReceiptRef receipt;
  Value resource;
  /// The same for every attempt to undo this receipt, and unlike the execution's.
  std::string idempotency_key;
  Conflict conflict;
  CancellationToken signal;
  /// As Execution::attempt.
  std::int64_t attempt = 1;
};

/// The other side's word on a change in doubt: Succeeded with its output, Failed, or still Unknown.
template <class Output>
struct Verdict {
  Outcome outcome = Outcome::Unknown;
  Output output{};
};

/// How an unknown outcome of one change is settled without a person.
template <class Verify>
struct Safeguards {
  /// Why sending it again with the same key is harmless.
  std::string idempotent{};
  std::chrono::milliseconds idempotent_for = std::chrono::hours{24};
  /// Asks the other side what happened.
  std::function<Verify> verify{};
  /// How long a slow request may still land. Until then `verify` cannot prove a failure, and no undo starts.
  std::chrono::milliseconds verify_after{};
  /// True if the error proves that the change did not and will not happen. The caller gets EFFECT_REFUSED.
  std::function<bool(const Error&)> refused{};
};

template <class Input, class Output, class Captured = Nothing>
struct EffectOptions {
  std::int64_t version = 1;
  std::function<std::vector<EffectResource>(const Input&)> resources{};
  /// Runs before the executor, to read what the recovery will need.
  std::function<Captured(const Input&, const ReceiptRef&)> capture{};
  /// Absent: the effect is irreversible, unless it is `unneeded`.
  std::function<void(const Recovery<Input, Output, Captured>&)> recover{};
  Safeguards<Verdict<Output>(const Input&, const Execution&)> on_execute{};
  Safeguards<Outcome(const Recovery<Input, Output, Captured>&)> on_recover{};
  /// Instead of `recover`: why the change needs no undo.
  std::string unneeded{};
  /// If another scope has since changed one of its resources, the undo is listed as a conflict, not sent.
  bool list_conflicts = false;
};

template <class Output>
struct Executed {
  Output output;
  ReceiptRef receipt;
};

namespace detail {

/// The part of an Effect that does not depend on its types.
class AnyEffect {
 public:
  const std::string& id() const { return definition_->id; }
  std::int64_t version() const { return definition_->version; }
  /// As Ledger::recover, but throws EFFECT_RECEIPT_NOT_FOUND for another effect's receipt.
  UnitResult recover(const ReceiptRef& receipt, const RecoverOptions& options = {}) const;

 protected:
  AnyEffect(ledger::Core& core, ledger::Definition definition);
  Executed<Value> execute(Value input) const;
  ReceiptRef queue(Value input) const;

 private:
  ledger::Core* core_;
  std::shared_ptr<const ledger::Definition> definition_;
};

template <class Output>
using Kept = std::conditional_t<std::is_void_v<Output>, Nothing, Output>;

}  // namespace detail

/// A defined effect. It is cheap to copy, and must not outlive its Ledger.
template <class Input, class Output>
class Effect : public detail::AnyEffect {
 public:
  /// Joins the current boundary, or else a passive scope of its own. Rethrows what the executor throws.
  Executed<Output> run(const Input& input = {}) const {
    auto [output, receipt] = execute(value_of(input));
    return {value_as<Output>(output), std::move(receipt)};
  }
  Output operator()(const Input& input = {}) const { return run(input).output; }
  /// Stores it with the current boundary, to be sent once the outermost one is kept. It needs no `recover`: a
  /// rollback drops it, or ignores it if it has been sent. See docs/after-kept.md.
  ReceiptRef after_kept(const Input& input = {}) const { return queue(value_of(input)); }

 private:
  friend class Ledger;
  Effect(ledger::Core& core, ledger::Definition definition) : AnyEffect{core, std::move(definition)} {}
};

/// The scope that a body runs in.
class Boundary {
 public:
  explicit Boundary(const ledger::Position& position)
      : position_{position}, context_{InvokeContext::current()} {}
  Boundary(const Boundary&) = delete;
  Boundary& operator=(const Boundary&) = delete;

  ScopeRef ref() const;
  /// Undoes the scope now, and refuses its later effects. Later calls return the first result.
  RollbackResult rollback(const RecoverOptions& options = {}) const;

  /// Wraps `work` so that it runs inside this boundary on whichever thread calls it. The boundary waits for
  /// the effects and boundaries that have begun by the time its body returns, and refuses later ones.
  template <class Work>
  auto carry(Work work) const {
    return [context = context_, work = std::move(work)]() mutable {
      const ContextScope inside{context};
      return work();
    };
  }

 private:
  const ledger::Position& position_;
  InvokeContext context_;
};

struct BoundaryOptions {
  /// What listings call it.
  std::string name{};
  /// Admits irreversible effects, and lets the body return after a rollback that was incomplete.
  bool best_effort = false;
  /// No effect is undone while a later one is unknown, or its undo can still run.
  bool strict_order = false;
};

struct ListOptions {
  /// Only the scopes that want attention.
  bool attention = false;
  /// The id of the last scope on the page before.
  std::string after{};
  std::size_t limit = 100;
};

/// Settles unknown outcomes, finishes rollbacks, undoes what dead processes left open, and prunes.
/// Destroying it lets each unit in hand finish, and leaves the rest to the next worker.
class [[nodiscard]] LedgerWorker {
 public:
  explicit LedgerWorker(std::unique_ptr<ledger::Worker> worker);
  LedgerWorker(LedgerWorker&&) noexcept;
  ~LedgerWorker();

 private:
  std::unique_ptr<ledger::Worker> worker_;
};

class Ledger {
 public:
  explicit Ledger(std::shared_ptr<ledger::Store> store = memory_store(), LedgerOptions options = {});
  explicit Ledger(std::unique_ptr<ledger::Core> core);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  /// No call may be under way, and no worker alive.
  ~Ledger();

  /// Defines an effect for as long as the ledger lives. Input, Output and Captured must convert as
  /// ebb/convert.hpp says; a void Output becomes Nothing. Throws EFFECT_DUPLICATE_ID.
  template <class Input, class Output, class Captured = Nothing>
  Effect<Input, detail::Kept<Output>> effect(
      const std::string& id,
      std::type_identity_t<std::function<Output(const Input&, const Execution&)>> execute,
      EffectOptions<Input, detail::Kept<Output>, Captured> options = {});

  /// Runs `body(Boundary&)` and returns its result. If it throws, its effects are undone, last first, and the
  /// exception is rethrown; or RollbackError, if any of them could not be.
  template <class Body>
  auto rollback_on_error(Body&& body, const BoundaryOptions& options = {}) {
    return returning(body, [&](const AnyBody& erased) { run_automatic(erased, options); });
  }

  /// Runs `body(Boundary&)` in a passive scope: it undoes nothing unless asked, then or later.
  template <class Body>
  auto scope(Body&& body, const std::string& name = {}) {
    return returning(body, [&](const AnyBody& erased) { run_passive(erased, name); });
  }

  /// The same as rollback_on_error(), outside any other scope, and once for the key and the boundary's name.
  /// A repeat gets the kept result, which must convert as ebb/convert.hpp says. Throws EFFECT_KEY_BUSY,
  /// EFFECT_KEY_UNSETTLED or EFFECT_KEY_MISMATCH.
  template <class Body>
  auto run_once(const ScopeKey& key, Body&& body, const BoundaryOptions& options = {}) {
    using Result = std::decay_t<std::invoke_result_t<Body&, Boundary&>>;
    const auto storing = [&](Boundary& boundary) -> Value {
      if constexpr (std::is_void_v<Result>) {
        body(boundary);
        return nullptr;
      } else {
        return value_of(body(boundary));
      }
    };
    const Value result = run_keyed(key, storing, options);
    if constexpr (!std::is_void_v<Result>) return value_as<Result>(result);
  }

  /// The same as scope(), outside any other. Every call with this key and name is in one scope, whichever
  /// process makes it. Throws EFFECT_SCOPE_BUSY if another process stays in it for five seconds.
  template <class Body>
  auto join_scope(const ScopeKey& key, Body&& body, const std::string& name = {}) {
    return returning(body, [&](const AnyBody& erased) { run_passive(erased, name, &key); });
  }

  // The next four throw EFFECT_SCOPE_BUSY if another live process keeps the scope for five seconds.

  /// Undoes what is left of a scope, of this process or any other. Handlers' errors are in the result.
  RollbackResult rollback(const ScopeRef& scope, const RecoverOptions& options = {});
  /// Undoes one receipt.
  UnitResult recover(const ReceiptRef& receipt, const RecoverOptions& options = {});
  /// Settles an unknown execution or recovery: the one that an attempt's ref names, or whichever of a
  /// receipt's is unknown now. Throws EFFECT_OUTCOME_AMBIGUOUS if none awaits it.
  EffectReceipt reconcile(const ReceiptRef& receipt, const Resolution& resolution);
  /// Records that a person has dealt with what is left of a scope, which takes it off the attention list.
  /// False if nothing was left. The reason must not be blank.
  bool dismiss(const ScopeRef& scope, const std::string& reason);
  /// Throws EFFECT_RECEIPT_NOT_FOUND.
  EffectReceipt receipt(const ReceiptRef& receipt);
  /// The namespace's outermost scopes, newest first.
  std::vector<ListedScope> list(const ListOptions& options = {});

  /// Does what is due now, such as undoing what a killed process left, and returns the scopes that still want
  /// attention, oldest first. Call it once the effects are defined, and before new work that an old undo
  /// could touch. Above 1, `concurrency` is how many threads may call the handlers.
  std::vector<ListedScope> drain(std::size_t concurrency = 1);

  /// Start it once the effects are defined. Each scope in hand has a thread, or a fiber if the caller is on
  /// one.
  LedgerWorker start_worker(std::size_t concurrency = 16);

 private:
  using AnyBody = std::function<void(Boundary&)>;
  void run_automatic(const AnyBody& body, const BoundaryOptions& options);
  void run_passive(const AnyBody& body, const std::string& name, const ScopeKey* key = nullptr);
  Value run_keyed(const ScopeKey& key, const std::function<Value(Boundary&)>& body,
                  const BoundaryOptions& options);

  template <class Body, class Run>
  static auto returning(Body& body, Run run) {
    using Result = std::decay_t<std::invoke_result_t<Body&, Boundary&>>;
    if constexpr (std::is_void_v<Result>) {
      run(std::ref(body));
    } else {
      std::optional<Result> result;
      run([&](Boundary& boundary) { result.emplace(body(boundary)); });
      return std::move(result).value();
    }
  }

  std::unique_ptr<ledger::Core> core_;
};

namespace detail {

inline Execution execution_of(const ledger::Call& call) {
  return {call.idempotency_key, call.receipt, call.scope, call.attempt};
}

template <class Input, class Output, class Captured>
Recovery<Input, Output, Captured> recovery_of(const ledger::Call& call) {
  return {value_as<Input>(call.input),
          value_as<Output>(call.output),
          value_as<Captured>(call.captured),
          call.receipt,
          call.resource,
          call.idempotency_key,
          call.conflict,
          call.signal,
          call.attempt};
}

template <class Verify>
ledger::Change change_of(const Safeguards<Verify>& safeguards) {
  ledger::Change change{.idempotent = safeguards.idempotent,
                        .idempotent_for = safeguards.idempotent_for,
                        .verify_after = safeguards.verify_after,
                        .throws_own_errors = true};
  if (safeguards.refused) {
    change.refused = [refused = safeguards.refused](const ledger::Call&, const Error& error) {
      return refused(error);
    };
  }
  return change;
}

template <class Input, class Output, class Verify>
ledger::Change execution_change(std::function<Output(const Input&, const Execution&)> execute,
                                const Safeguards<Verify>& safeguards) {
  ledger::Change change = change_of(safeguards);
  change.send = [execute = std::move(execute)](const ledger::Call& call) -> Value {
    if constexpr (std::is_void_v<Output>) {
      execute(value_as<Input>(call.input), execution_of(call));
      return nullptr;
    } else {
      const Output output = execute(value_as<Input>(call.input), execution_of(call));
      try {
        return value_of(output);
      } catch (...) {
        throw OutcomeUnknownError{
            "the change was made, but its output cannot be stored", {}, std::current_exception()};
      }
    }
  };
  if (safeguards.verify) {
    change.verify = [verify = safeguards.verify](const ledger::Call& call) {
      const auto verdict = verify(value_as<Input>(call.input), execution_of(call));
      return ledger::Finding{verdict.outcome, value_of(verdict.output)};
    };
  }
  return change;
}

template <class Input, class Output, class Captured>
ledger::Change recovery_change(const EffectOptions<Input, Output, Captured>& options) {
  ledger::Change change = change_of(options.on_recover);
  if (options.recover) {
    change.send = [recover = options.recover](const ledger::Call& call) {
      recover(recovery_of<Input, Output, Captured>(call));
      return Value{};
    };
  }
  if (options.on_recover.verify) {
    change.verify = [verify = options.on_recover.verify](const ledger::Call& call) {
      return ledger::Finding{verify(recovery_of<Input, Output, Captured>(call))};
    };
  }
  return change;
}

}  // namespace detail

template <class Input, class Output, class Captured>
Effect<Input, detail::Kept<Output>> Ledger::effect(
    const std::string& id,
    std::type_identity_t<std::function<Output(const Input&, const Execution&)>> execute,
    EffectOptions<Input, detail::Kept<Output>, Captured> options) {
  ledger::Definition definition{.id = id,
                                .version = options.version,
                                .unneeded = options.unneeded,
                                .lists_conflicts = options.list_conflicts};
  definition.execute = detail::execution_change(std::move(execute), options.on_execute);
  definition.recover = detail::recovery_change(options);
  if (options.resources) {
    definition.resource = [resources = std::move(options.resources)](const ledger::Call& call) {
      List items;
      for (const EffectResource& resource : resources(value_as<Input>(call.input)))
        items.push_back(to_value(resource));
      return items.size() == 1 ? items[0] : Value{items};
    };
  }
  if (options.capture) {
    definition.capture = [capture = std::move(options.capture)](const ledger::Call& call) {
      return value_of(capture(value_as<Input>(call.input), call.receipt));
    };
  }
  return {*core_, std::move(definition)};
}

}  // namespace ebb
