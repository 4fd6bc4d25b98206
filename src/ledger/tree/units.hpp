// A scope and a receipt in memory. Anyone may read their records, and only their Tree changes them.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "ebb/detail/effect_definition.hpp"
#include "ledger/tree/encoding.hpp"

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

class Scope;

class Receipt {
 public:
  Receipt(ReceiptRecord record, Scope& scope, std::int64_t number)
      : record_{std::move(record)}, scope_{scope}, number_{number} {}

  const ReceiptIdentity& identity() const { return record_.identity; }
  const ReceiptProgress& progress() const { return record_.progress; }
  ReceiptState state() const { return record_.progress.state; }
  const Payloads& payloads() const { return payloads_; }
  Scope& scope() const { return scope_; }
  /// How many receipts come before it in its tree.
  std::int64_t number() const { return number_; }

  // What only this process knows.

  /// Who is sending or verifying it, without the lock.
  enum class Busy : std::uint8_t { No, WithItsCaller, WithAnother };
  Busy busy = Busy::No;
  /// What it was executed with.
  std::weak_ptr<const Definition> definition;

 private:
  friend class Tree;
  ReceiptRecord record_;
  Scope& scope_;
  std::int64_t number_;
  Payloads payloads_;
  bool changed_ = false;
  /// An entry has its whole record, so later ones need only its progress.
  bool in_log_ = false;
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

class Scope {
 public:
  Scope(ScopeRecord record, Scope* parent)
      : record_{std::move(record)}, parent_{parent}, depth_{parent ? parent->depth_ + 1 : 0} {}

  const ScopeIdentity& identity() const { return record_.identity; }
  const ScopeProgress& progress() const { return record_.progress; }
  ScopeStatus status() const { return record_.progress.status; }
  const Payloads& payloads() const { return payloads_; }
  Scope* parent() const { return parent_; }
  int depth() const { return depth_; }
  /// In the order in which they began.
  const std::vector<Unit>& units() const { return units_; }

  /// True if its own rollback, or an ancestor's, has begun.
  bool is_rolled_back() const {
    const bool own = status() == ScopeStatus::RollingBack || status() == ScopeStatus::Completed;
    return own || (parent_ && parent_->is_rolled_back());
  }
  /// True if it, or a scope around it, is an open automatic boundary, which may yet roll back.
  bool is_undecided() const {
    const bool own = identity().is_automatic() && status() == ScopeStatus::Open;
    return own || (parent_ && parent_->is_undecided());
  }
  bool is_within(const Scope& other) const {
    return this == &other || (parent_ && parent_->is_within(other));
  }

  // What only this process knows.

  /// It admits work: from the start of its body until what that began has ended.
  bool live = false;
  /// For a passive scope with a key: how many calls are in it.
  int joined = 0;
  /// Definitions::generation() when its body began.
  std::uint64_t definitions_seen = 0;
  /// Actions and nested scopes under way.
  int pending = 0;
  std::shared_ptr<Pass> running_pass;
  std::shared_ptr<Pass> first_pass;

 private:
  friend class Tree;
  ScopeRecord record_;
  Scope* parent_;
  int depth_;
  std::vector<Unit> units_;
  Payloads payloads_;
  bool changed_ = false;
};

}  // namespace ebb::ledger
