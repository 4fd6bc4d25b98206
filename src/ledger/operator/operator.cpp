#include "ledger/operator/operator.hpp"

#include <map>
#include <set>

#include "ledger/calls/lookup.hpp"
#include "ledger/calls/reconcile.hpp"
#include "ledger/calls/rollback.hpp"
#include "ledger/operator/report.hpp"
#include "ledger/owner/takeover.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/plan.hpp"
#include "ledger/tree/storable.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

/// A tree as it stands, read without taking it. Taking one writes to it, so a request is checked here first.
struct Reading {
  Reading(Core& core, std::string_view asked) : text{asked}, id{parse_id(text)}, tree{id.tree} {
    const std::optional<StoredTree> stored = core.load(id.tree);
    if (!stored) return;
    head = stored->head;
    tree.read(*stored);
    if (head.summary.attention & kOwnerLost) foresee_lost_sends(tree);
    found = tree.find(id.name);
  }

  ReceiptRef receipt_ref(const Core& core) const {
    if (!found.receipt) throw no_such_receipt(core, {text, ""});
    return {text, found.receipt->identity().effect_id};
  }

  std::string text;
  ParsedId id;
  Tree tree;
  Head head;
  Unit found;
};

void require_reason(const std::string& reason) {
  if (trim(reason).empty()) throw EffectError{"EFFECT_INVALID", "give a reason: it is kept in the audit"};
}

ScopeRef scope_ref(std::string_view id) { return {std::string{id}, parse_id(id).tree}; }

/// The rows of Operator::plan().
class Plan {
 public:
  Plan(const Tree& tree, const Definitions& definitions, Conflict conflict)
      : tree_{tree}, definitions_{definitions}, request_{.forced = conflict == Conflict::Force} {}

  List of(const Scope& scope) && {
    outermost_ = &scope;
    add(scope);
    return std::move(rows_);
  }

 private:
  void add(const Scope& scope) {
    const int depth = scope.depth() - outermost_->depth();
    for (const auto& [receipt, nested] : stack_of(scope)) {
      if (receipt) {
        const ReceiptIdentity& identity = receipt->identity();
        Map row{{"unitId", tree_.id_of(identity.name)},
                {"depth", depth},
                {"effectId", identity.effect_id},
                {"effectVersion", identity.version},
                {"status", status_of(*receipt)}};
        if (!identity.resource.is_null()) row.set("resource", identity.resource);
        rows_.push_back(std::move(row));
      } else if (!effect_ids(*nested).empty()) {
        rows_.push_back(Map{{"unitId", tree_.ref(*nested).id},
                            {"depth", depth},
                            {"name", nested->identity().label},
                            {"status", "nested"}});
        add(*nested);
      }
    }
  }

  std::string_view status_of(const Receipt& receipt) {
    Facts facts = tree_.facts(receipt, request_);
    const std::shared_ptr<const Definition> definition = definitions_.find(receipt);
    if (facts.is_held_back) {
      const Receipt* later = tree_.order()->held_back_by(receipt);
      facts.is_held_back = !runnable_.contains(later);
    }
    std::optional<UnitStatus> status = status_without_a_call(facts);
    if (definition && needs_no_undo(facts, *definition)) status.reset();
    if (!status && !definition) status = UnitStatus::HandlerUnavailable;
    if (!status && receipt.progress().conflict && !request_.forced) status = UnitStatus::Conflict;
    if (!status) runnable_.insert(&receipt);
    return status ? to_string(*status) : "runnable";
  }

  const Tree& tree_;
  const Definitions& definitions_;
  Request request_;
  const Scope* outermost_ = nullptr;
  std::set<const Receipt*> runnable_;
  List rows_;
};

}  // namespace

List Operator::list(ListQuery query) const {
  if (!core_.options().all_namespaces) query.name_space = core_.options().name_space;
  if (query.resource) query.resource = resource_key(query.resource->type, query.resource->id);
  query.after = storable_text(query.after, kMaxNameBytes);
  List rows;
  for (const Head& head : core_.store().list(query)) rows.push_back(describe(head));
  return rows;
}

List Operator::list_by_resource(ListQuery query, const std::string& resource) const {
  std::map<std::string, Value> by_id;
  for (std::size_t colon = resource.find(':'); colon != std::string::npos;
       colon = resource.find(':', colon + 1)) {
    query.resource = {resource.substr(0, colon), resource.substr(colon + 1)};
    for (const Value& scope : list(query)) by_id.emplace(scope["id"].as_string(), scope);
  }
  List scopes;
  while (!by_id.empty() && scopes.size() < query.limit) {
    scopes.push_back(by_id.extract(query.oldest_first ? by_id.begin() : std::prev(by_id.end())).mapped());
  }
  return scopes;
}

List Operator::list_by_id(const ListQuery& query, const std::string& id) const {
  // The newest head below `id~` is this one, if there is one. Its log may be long or damaged, and is not
  // read.
  const List found =
      list({.attention = query.attention, .status = query.status, .after = id + "~", .limit = 1});
  return !found.empty() && found[0]["id"] == id ? found : List{};
}

Value Operator::show(std::string_view id, bool with_payloads) const {
  const Reading reading{core_, id};
  if (!reading.found.scope && !reading.found.receipt) {
    if (reading.id.name.starts_with('r')) throw no_such_receipt(core_, {std::string{id}, ""});
    throw no_such_scope(core_, id);
  }
  return report(reading.head, reading.tree, reading.found, with_payloads);
}

List Operator::plan(std::string_view scope_id, Conflict conflict) const {
  const Reading reading{core_, scope_id};
  if (!reading.found.scope) throw no_such_scope(core_, scope_id);
  return Plan{reading.tree, core_.definitions(), conflict}.of(*reading.found.scope);
}

bool Operator::cancels_run(std::string_view scope_id) const {
  const Reading reading{core_, scope_id};
  return reading.found.scope && rollback_cancels_run(reading.tree, *reading.found.scope);
}

RollbackResult Operator::rollback(std::string_view scope_id, const std::string& reason,
                                  Conflict conflict) const {
  require_reason(reason);
  if (!Reading{core_, scope_id}.found.scope) throw no_such_scope(core_, scope_id);
  return rollback_as_operator(core_, scope_ref(scope_id), {.reason = reason, .conflict = conflict});
}

UnitResult Operator::recover(std::string_view receipt_id, const std::string& reason,
                             Conflict conflict) const {
  require_reason(reason);
  const ReceiptRef ref = Reading{core_, receipt_id}.receipt_ref(core_);
  if (parse_id(receipt_id).attempt) throw no_such_receipt(core_, ref);
  return ledger::recover(core_, ref, {.reason = reason, .conflict = conflict});
}

EffectReceipt Operator::reconcile(std::string_view receipt_id, const Resolution& resolution) const {
  require_reason(resolution.reason);
  const Reading reading{core_, receipt_id};
  const ReceiptRef ref = reading.receipt_ref(core_);
  const bool has_unread_news = reading.head.summary.attention & kLateNews;
  if (!has_unread_news) require_reconcilable(*reading.found.receipt, ref, resolution);
  return ledger::reconcile(core_, ref, resolution);
}

void Operator::dismiss(std::string_view scope_id, const std::string& reason) const {
  require_reason(reason);
  try {
    if (!Reading{core_, scope_id}.found.scope) throw no_such_scope(core_, scope_id);
  } catch (const Error& error) {
    if (error.code() != kStoreCorrupt) throw;  // dismissing is the way out of a damaged scope
  }
  ledger::dismiss(core_, scope_ref(scope_id), reason);
}

}  // namespace ebb::ledger
