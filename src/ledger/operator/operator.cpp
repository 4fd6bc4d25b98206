#include "ledger/operator/operator.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "ledger/calls/dismiss.hpp"
#include "ledger/calls/lookup.hpp"
#include "ledger/calls/reconcile.hpp"
#include "ledger/calls/rollback.hpp"
#include "ledger/operator/advice.hpp"
#include "ledger/operator/reading.hpp"
#include "ledger/operator/report.hpp"
#include "ledger/operator/stuck.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/plan.hpp"
#include "ledger/tree/storable.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

ReceiptRef receipt_ref(const Core& core, const Reading& reading, std::string_view id) {
  const Receipt* receipt = reading.subject().receipt;
  if (!receipt) throw no_such_receipt(core, {std::string{id}, ""});
  return {std::string{id}, receipt->identity().effect_id};
}

const Scope& scope_in(const Core& core, const Reading& reading, std::string_view id) {
  if (!reading.subject().scope) throw no_such_scope(core, id);
  return *reading.subject().scope;
}

[[noreturn]] void throw_scope_changed(const Tree& tree) {
  throw EffectError{"EFFECT_SCOPE_CHANGED",
                    fmt::format("things have changed in scope {} since it was shown, so nothing was done; "
                                "look at it again",
                                tree.id())};
}

/// The tree is an outlook, or held.
void require_fingerprint(const Tree& tree, std::string_view fingerprint) {
  if (!fingerprint.empty() && fingerprint != fingerprint_of(tree)) throw_scope_changed(tree);
}

bool is_to_be_dismissed(const Tree& tree, const Scope& scope, Attention attention,
                        std::string_view fingerprint) {
  require_fingerprint(tree, fingerprint);
  const auto is_left = [&](const Receipt* receipt) {
    return receipt->scope().is_within(scope) && tree.due(*receipt).from != LeftTo::Nobody;
  };
  if ((!scope.parent() && attention != 0) || std::ranges::any_of(tree.unsettled(), is_left)) return true;
  if (!fingerprint.empty()) throw_scope_changed(tree);
  return false;
}

ScopeRef scope_ref(std::string_view id) { return {std::string{id}, parse_id(id).tree}; }

std::optional<RollbackResult> result_if_undone(Core& core, std::string_view scope_id,
                                               std::string_view fingerprint) {
  const Reading reading{core, scope_id};
  const Scope& scope = scope_in(core, reading, scope_id);
  require_fingerprint(reading.outlook(), fingerprint);
  const bool has_unread_news = reading.head().summary.attention & kLateNews;
  if (!is_undone(scope) || has_unread_news || rollback_cancels_run(reading.tree(), scope))
    return std::nullopt;
  return result_when_undone(reading.tree(), scope);
}

ReceiptRef receipt_to_recover(Core& core, std::string_view receipt_id) {
  ReceiptRef ref = receipt_ref(core, Reading{core, receipt_id}, receipt_id);
  if (parse_id(receipt_id).attempt) throw no_such_receipt(core, ref);
  return ref;
}

/// The rows of Operator::plan().
class Plan {
 public:
  /// Without `definitions`, every handler is taken to be there.
  Plan(const Tree& tree, const Definitions* definitions, Conflict conflict)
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
    const std::shared_ptr<const Definition> definition = definitions_ ? definitions_->find(receipt) : nullptr;
    if (facts.is_held_back) {
      const Receipt* later = tree_.order()->held_back_by(receipt);
      facts.is_held_back = !runnable_.contains(later);
    }
    // A later write that this rollback undoes too will not stand.
    if (facts.is_overwritten && tree_.order()->overwritten_by(receipt)->scope().is_within(*outermost_))
      facts.is_overwritten = false;
    std::optional<UnitStatus> status = status_without_a_call(facts);
    if (definition && needs_no_undo(facts, *definition)) status.reset();
    if (!status && definitions_ && !definition) status = UnitStatus::HandlerUnavailable;
    if (!status && receipt.progress().conflict && !request_.forced) status = UnitStatus::Conflict;
    if (!status) runnable_.insert(&receipt);
    return status ? to_string(*status) : "runnable";
  }

  const Tree& tree_;
  const Definitions* definitions_;
  Request request_;
  const Scope* outermost_ = nullptr;
  std::set<const Receipt*> runnable_;
  List rows_;
};

}  // namespace

void require_reason(const std::string& reason) {
  if (trim(reason).empty()) throw EffectError{"EFFECT_INVALID", "give a reason: it is kept in the audit"};
}

List Operator::list(ListQuery query) const {
  List rows;
  for (const Head& head : heads(std::move(query))) rows.push_back(describe(head));
  return rows;
}

std::vector<Head> Operator::heads(ListQuery query) const {
  if (!core_.options().all_namespaces) query.name_space = core_.options().name_space;
  if (query.resource) query.resource = resource_key(query.resource->type, query.resource->id);
  query.after = storable_text(query.after, kMaxNameBytes);
  return core_.store().list(query);
}

std::vector<Head> Operator::attention_list() const {
  constexpr std::size_t kPage = 2000;
  std::vector<Head> all;
  for (ListQuery query{.attention = true, .oldest_first = true, .limit = kPage};;) {
    std::vector<Head> page = heads(query);
    std::ranges::move(page, std::back_inserter(all));
    if (page.size() < query.limit) return all;
    query.after = all.back().id;
  }
}

std::vector<Head> Operator::heads_by_resource(ListQuery query, const std::string& resource) const {
  std::set<ResourceKey> readings{{"", resource}};
  for (std::size_t colon = resource.find(':'); colon != std::string::npos;
       colon = resource.find(':', colon + 1)) {
    const ResourceKey as_typed{resource.substr(0, colon), resource.substr(colon + 1)};
    readings.insert({as_typed, {std::string{trim(as_typed.type)}, std::string{trim(as_typed.id)}}});
  }
  std::map<std::string, Head> by_id;
  for (const ResourceKey& reading : readings) {
    query.resource = reading;
    for (const Head& head : heads(query)) by_id.emplace(head.id, head);
  }
  std::vector<Head> found;
  while (!by_id.empty() && found.size() < query.limit) {
    found.push_back(by_id.extract(query.oldest_first ? by_id.begin() : std::prev(by_id.end())).mapped());
  }
  return found;
}

std::vector<Head> Operator::heads_by_id(const ListQuery& query, const std::string& id) const {
  // The newest head below `id~` is this one, if there is one. Its log may be long or damaged, and is not
  // read.
  std::vector<Head> found =
      heads({.attention = query.attention, .status = query.status, .after = id + "~", .limit = 1});
  std::erase_if(found, [&](const Head& head) { return head.id != id; });
  return found;
}

std::size_t Operator::workers(std::optional<std::string> name_space) const {
  if (!name_space && !core_.options().all_namespaces) name_space = core_.options().name_space;
  return core_.store().workers(name_space);
}

Value Operator::show(std::string_view id, bool with_payloads) const {
  const Reading reading{core_, id};
  if (!reading.subject().scope && !reading.subject().receipt) {
    if (parse_id(id).name.starts_with('r')) throw no_such_receipt(core_, {std::string{id}, ""});
    throw no_such_scope(core_, id);
  }
  return report(reading, with_payloads);
}

List Operator::plan(std::string_view scope_id, Conflict conflict, Handlers handlers) const {
  const Reading reading{core_, scope_id};
  const Definitions* definitions = handlers == Handlers::Here ? &core_.definitions() : nullptr;
  return Plan{reading.tree(), definitions, conflict}.of(scope_in(core_, reading, scope_id));
}

bool Operator::cancels_run(std::string_view scope_id) const {
  const Reading reading{core_, scope_id};
  return reading.subject().scope && rollback_cancels_run(reading.tree(), *reading.subject().scope);
}

RollbackResult Operator::rollback(std::string_view scope_id, const std::string& reason, Conflict conflict,
                                  std::string_view fingerprint) const {
  require_reason(reason);
  if (std::optional<RollbackResult> result = result_if_undone(core_, scope_id, fingerprint)) return *result;
  return rollback_as_operator(core_, scope_ref(scope_id), {.reason = reason, .conflict = conflict},
                              [&](const Tree& held) { require_fingerprint(held, fingerprint); });
}

UnitResult Operator::recover(std::string_view receipt_id, const std::string& reason,
                             Conflict conflict) const {
  require_reason(reason);
  return ledger::recover(core_, receipt_to_recover(core_, receipt_id),
                         {.reason = reason, .conflict = conflict});
}

std::optional<RollbackResult> Operator::request_rollback(std::string_view scope_id, const std::string& reason,
                                                         Conflict conflict,
                                                         std::string_view fingerprint) const {
  require_reason(reason);
  if (std::optional<RollbackResult> result = result_if_undone(core_, scope_id, fingerprint)) return result;
  return leave_rollback_to_worker(core_, scope_ref(scope_id), {.reason = reason, .conflict = conflict},
                                  [&](const Tree& held) { require_fingerprint(held, fingerprint); });
}

std::optional<UnitResult> Operator::request_recovery(std::string_view receipt_id, const std::string& reason,
                                                     Conflict conflict) const {
  require_reason(reason);
  return leave_recovery_to_worker(core_, receipt_to_recover(core_, receipt_id),
                                  {.reason = reason, .conflict = conflict});
}

EffectReceipt Operator::reconcile(std::string_view receipt_id, const Resolution& resolution,
                                  NullOutput null) const {
  require_reason(resolution.reason);
  const Reading reading{core_, receipt_id};
  const ReceiptRef ref = receipt_ref(core_, reading, receipt_id);
  const Receipt& receipt = *reading.outlook().find(parse_id(receipt_id).name).receipt;
  const bool has_unread_news = reading.head().summary.attention & kLateNews;
  if (!has_unread_news) require_reconcilable(receipt, ref, resolution);
  require_what_undo_reads(receipt, resolution, null);
  return ledger::reconcile(core_, ref, resolution);
}

bool Operator::dismiss(std::string_view scope_id, const std::string& reason,
                       std::string_view fingerprint) const {
  require_reason(reason);
  try {
    const Reading reading{core_, scope_id};
    const std::string& name = scope_in(core_, reading, scope_id).identity().name;
    const Tree& outlook = reading.outlook();
    if (!is_to_be_dismissed(outlook, *outlook.find(name).scope, reading.head().summary.attention,
                            fingerprint))
      return false;
  } catch (const Error& error) {
    if (error.code() != kStoreCorrupt) throw;  // dismissing is the way out of a damaged scope
  }
  return ledger::dismiss(core_, scope_ref(scope_id), reason, [&](OwnedTree& owned, const Scope& scope) {
    return is_to_be_dismissed(owned.tree(), scope, owned.summary().attention, fingerprint);
  });
}

}  // namespace ebb::ledger
