// An outermost scope and everything inside it, in memory, with a list of what has changed since it was
// stored. It has no lock of its own: see owned_tree.hpp.
#pragma once

#include <array>
#include <list>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ebb/detail/effect_definition.hpp"
#include "ledger/rules/records.hpp"
#include "ledger/stores/store.hpp"

namespace ebb::ledger {

/// An entry's payloads are a flat list of triples: a record's name, one of these numbers, and a value.
enum class Slot : std::uint8_t {
  Input = 0,
  Captured = 1,
  Output = 2,
  /// What a send returned, when no output could be made of it.
  RawResult = 3,
  /// What its caller was told, inside a durable run.
  Failure = 4
};

class Payloads {
 public:
  static constexpr std::size_t kSlots = 5;
  std::optional<Value>& operator[](Slot slot) { return slots_[static_cast<std::size_t>(slot)]; }
  const std::optional<Value>& operator[](Slot slot) const { return slots_[static_cast<std::size_t>(slot)]; }

 private:
  std::array<std::optional<Value>, kSlots> slots_;
};

struct Scope;

struct Receipt {
  ReceiptRecord record;
  Scope* scope = nullptr;
  Payloads payloads{};
  bool changed = false;
  /// An entry has its whole record, so later ones need only its progress.
  bool in_log = false;

  /// Someone is sending or verifying it, without the lock.
  bool busy = false;
  /// What it was executed with, in this process.
  std::weak_ptr<const Definition> definition{};
  /// When a wait for a slow request ends.
  std::optional<Time> waits_until{};

  /// The latest recovery, or else the execution.
  Attempt& latest() { return record.recoveries.empty() ? record.execution : record.recoveries.back(); }
  const Attempt& latest() const {
    return record.recoveries.empty() ? record.execution : record.recoveries.back();
  }
  /// Null if there is none, or it was trimmed.
  Attempt* attempt(std::int64_t number);
  Attempt& add_recovery(Moment moment);
  /// For a tree whose owner is lost. True if a send was running.
  bool doubt_if_running();
  /// A new fact is worth a new look, by the worker and by people.
  void reconsider() { record.needs_person = record.dismissed = false; }
};

/// A receipt or a nested scope.
struct Unit {
  Receipt* receipt = nullptr;
  Scope* scope = nullptr;
};

/// One walk down a scope's stack. Those who ask while it runs share it.
struct Pass {
  bool ended = false;
  /// Absent if the ledger failed; `first_error` then says how.
  std::optional<RollbackResult> result{};
  std::exception_ptr first_error{};
};

struct Scope {
  ScopeRecord record;
  Scope* parent = nullptr;
  int depth = 0;
  /// In the order in which they began.
  std::vector<Unit> units{};
  Payloads payloads{};
  bool changed = false;

  /// Its body is running in this process.
  bool live = false;
  /// Actions and nested scopes under way.
  int pending = 0;
  std::shared_ptr<Pass> running_pass{};
  std::shared_ptr<Pass> first_pass{};

  bool is_automatic() const {
    return record.kind == ScopeKind::Required || record.kind == ScopeKind::BestEffort;
  }
  /// True if its own rollback, or an ancestor's, has begun.
  bool is_rolled_back() const;
  bool is_inside(const Scope& other) const;
};

class Tree {
 public:
  static constexpr int kMaxDepth = 128;

  explicit Tree(std::string id) : id_{std::move(id)} {}
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  /// Fills an empty tree from its log. Throws kStoreCorrupt.
  void read(const StoredTree& stored);

  /// For a reader that does not own the tree, when its owner is lost.
  void doubt_running_sends();

  const std::string& id() const { return id_; }
  Scope& root() { return scopes_.front(); }
  const Scope& root() const { return scopes_.front(); }
  /// Parents come before their children, and all in the order in which they began.
  std::list<Scope>& scopes() { return scopes_; }
  const std::list<Scope>& scopes() const { return scopes_; }
  std::list<Receipt>& receipts() { return receipts_; }
  const std::list<Receipt>& receipts() const { return receipts_; }
  /// Both members are null if nothing has the name.
  Unit find(std::string_view name) const;

  std::string id_of(std::string_view name) const;
  ScopeRef ref(const Scope& scope) const { return {id_of(scope.record.name), id_}; }
  ReceiptRef ref(const Receipt& receipt) const {
    return {id_of(receipt.record.name), receipt.record.effect_id};
  }
  std::int64_t next_step() { return ++step_; }
  /// Only a tree that this process began takes numbered names.
  std::int64_t next_name() { return ++names_; }

  /// `parent` is null for the first.
  Scope& add(ScopeRecord record, Scope* parent);
  Receipt& add(ReceiptRecord record, Scope& scope);
  /// Whoever changes a record must say so.
  void touch(Scope& scope);
  void touch(Receipt& receipt);
  /// The value must be within the limits of storable.hpp. One that holds an Object stays in memory.
  void keep(Scope& scope, Slot slot, Value value);
  void keep(Receipt& receipt, Slot slot, Value value);

  /// Grows with every change.
  std::int64_t revision() const { return revision_; }
  /// Moves what has changed into the next entry of the log.
  void take_changes(Write& write);

 private:
  Scope& link(ScopeRecord record, Scope* parent);
  Receipt& link(ReceiptRecord record, Scope& scope);
  void read_records(const std::vector<Entry>& entries);
  void read_payloads(const List& triples);
  bool queue_payload(const std::string& name, Slot slot, const Value& value);

  std::string id_;
  std::list<Scope> scopes_;
  std::list<Receipt> receipts_;
  std::unordered_map<std::string_view, Unit> by_name_;
  std::set<ResourceKey> resources_;
  std::int64_t step_ = 0;
  std::int64_t names_ = 0;
  std::int64_t revision_ = 0;
  std::int64_t sequence_ = 0;
  std::size_t entries_without_payloads_ = 0;

  std::vector<Unit> changed_;
  List new_payloads_;
  std::vector<ResourceKey> new_resources_;
};

}  // namespace ebb::ledger
