// An outermost scope and everything inside it, in memory. Every change to a record goes through here, so it
// knows what the next entry of its log must hold. It has no lock of its own: see owner/owned_tree.hpp.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ledger/rules/events.hpp"
#include "ledger/rules/next.hpp"
#include "ledger/tree/order.hpp"
#include "ledger/tree/units.hpp"

namespace ebb::ledger {

class Tree {
 public:
  static constexpr int kMaxDepth = 128;

  explicit Tree(std::string id) : id_{std::move(id)} {}
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  /// Its scopes and receipts stay where they are.
  Tree(Tree&&) = default;
  Tree& operator=(Tree&&) = default;

  /// Fills an empty tree from its log. Throws kStoreCorrupt.
  void read(const StoredTree& stored) { read_entries(stored.entries); }

  // For a tree that is kept between two holds, with all its changes saved.

  /// The sequence of the last entry that it has read or written.
  std::int64_t sequence() const { return sequence_; }
  /// True if `stored`, loaded from that sequence, begins with that very entry and has its payloads still.
  bool is_continued_by(const StoredTree& stored) const;
  /// Makes it what read() would make of the whole log. Throws kStoreCorrupt.
  void catch_up(const StoredTree& stored);
  /// False once it has had a payload that its log lacks.
  bool is_all_storable() const { return is_all_storable_; }
  /// Roughly what it takes in memory.
  std::size_t bytes() const;

  const std::string& id() const { return id_; }
  Scope& root() { return scopes_.front(); }
  const Scope& root() const { return scopes_.front(); }
  /// Parents come before their children, and all in the order in which they began.
  std::list<Scope>& scopes() { return scopes_; }
  const std::list<Scope>& scopes() const { return scopes_; }
  std::list<Receipt>& receipts() { return receipts_; }
  const std::list<Receipt>& receipts() const { return receipts_; }
  /// In the same order, all but those that are stored whole and have nothing under way or due. It costs
  /// nothing for the others, so a long run's turn need not pay for its past.
  std::vector<Receipt*> unsettled() const;
  bool has_queued_actions() const { return has_queued_; }
  bool has_unfinished_rollback() const { return !rolling_back_.empty(); }
  /// All empty unless it is a durable run's.
  const RunProgress& run() const;
  /// Starts a walk down a scope's stack.
  std::shared_ptr<Pass> begin_pass(Scope& scope);
  /// Both members are null if nothing has the name.
  Unit find(std::string_view name) const;

  std::string id_of(std::string_view name) const;
  ScopeRef ref(const Scope& scope) const { return {id_of(scope.identity().name), id_}; }
  ReceiptRef ref(const Receipt& receipt) const {
    return {id_of(receipt.identity().name), receipt.identity().effect_id};
  }

  Facts facts(const Receipt& receipt, std::optional<Request> request = {}) const;
  Due due(const Receipt& receipt, std::optional<Request> request = {}) const {
    return due_next(facts(receipt, request));
  }
  /// Null while no units have to keep their order.
  const UndoOrder* order() const { return order_.get(); }

  std::int64_t next_step() { return ++step_; }
  /// Only a tree that this process began, or has called resume_names() for, takes numbered names.
  std::int64_t next_name() { return ++names_; }
  void resume_names();

  /// `parent` is null for the first.
  Scope& add(ScopeIdentity identity, Scope* parent);
  Receipt& add(ReceiptIdentity identity, Moment started, Scope& scope);
  /// Throws std::logic_error, and changes nothing, if the event cannot happen now.
  void apply(Scope& scope, const ScopeEvent& event, const Stamp& stamp);
  void apply(Receipt& receipt, const ReceiptEvent& event, const Stamp& stamp);
  /// The value must be within the limits of storable.hpp. One that holds an Object stays in memory. Keep a
  /// capture before the input.
  void keep(Scope& scope, Slot slot, Value value);
  void keep(Receipt& receipt, Slot slot, Value value);
  /// Gives a receipt back the payloads that only this process had.
  void restore(Receipt& receipt, const Payloads& payloads);

  /// For a reader, whose tree is never saved: see before_send().
  void look_past_send(Receipt& receipt);

  /// Grows with every change.
  std::int64_t revision() const { return revision_; }
  /// Moves what has changed into the next entry of the log.
  void take_changes(Write& write);

 private:
  Scope& link(ScopeRecord record, Scope* parent);
  Receipt& link(ReceiptRecord record, Scope& scope);
  void read_entries(std::span<const Entry> entries);
  void read_scopes(std::vector<ScopeRecord> records);
  std::vector<Receipt*> read_receipts(std::vector<ReceiptRecord> whole, std::vector<ReceiptRecord> progress);
  Scope& scope_named(const std::string& name) const;
  void count_payload(const Value& value);
  void read_payloads(const List& triples);
  void note_change(Scope& scope);
  void note_change(Receipt& receipt);
  void track(Receipt& receipt);
  void track(Scope& scope);
  void keep_order();
  bool queue_payload(const std::string& name, Slot slot, const Value& value);
  void compact_if_worth_it(Write& write);
  std::string encode_changes();
  std::string encode_everything() const;

  std::string id_;
  std::list<Scope> scopes_;
  std::list<Receipt> receipts_;
  std::unordered_map<std::string_view, Unit> by_name_;
  std::map<std::int64_t, Receipt*> unsettled_;
  std::set<const Scope*> rolling_back_;
  std::set<ResourceKey> resources_;
  std::unique_ptr<UndoOrder> order_;
  std::int64_t step_ = 0;
  std::int64_t names_ = 0;
  std::int64_t revision_ = 0;
  std::int64_t sequence_ = 0;
  /// Of the entries without payloads, which compaction deletes.
  std::size_t compactable_bytes_ = 0;
  /// What all its records took when they were last encoded together.
  std::size_t bytes_of_everything_ = 0;

  std::size_t hash_of_last_entry_ = 0;
  std::size_t payload_bytes_ = 0;
  bool is_all_storable_ = true;
  bool has_queued_ = false;
  /// The scopes that remember a pass.
  std::set<Scope*> walked_;

  std::vector<Unit> changed_;
  List new_payloads_;
  std::vector<ResourceKey> new_resources_;
};

}  // namespace ebb::ledger
