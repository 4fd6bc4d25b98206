#include "ledger/operator/report.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "ledger/operator/advice.hpp"
#include "ledger/operator/result.hpp"
#include "ledger/operator/stuck.hpp"
#include "ledger/tree/attention.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/plan.hpp"

namespace ebb::ledger {
namespace {

Value describe_payloads(const Payloads& payloads) {
  constexpr std::array<std::string_view, Payloads::kSlots> kNames{"input", "captured", "output", "rawResult",
                                                                  "failure"};
  Map fields;
  for (std::size_t slot = 0; slot < kNames.size(); ++slot) {
    if (const std::optional<Value>& payload = payloads[static_cast<Slot>(slot)])
      fields.set(kNames[slot], *payload);
  }
  return fields;
}

class Report {
 public:
  Report(const Reading& reading, bool with_payloads)
      : origin_{reading.head().origin},
        tree_{reading.tree()},
        outlook_{reading.outlook()},
        with_payloads_{with_payloads} {}

  void add(const Scope& scope) {
    const ScopeIdentity& identity = scope.identity();
    const ScopeProgress& record = scope.progress();
    const Subject subject{tree_.id_of(identity.name), identity.label, scope.depth()};
    Map fields{{"id", subject.id},
               {"name", identity.label},
               {"kind", to_string(identity.kind)},
               {"status", to_string(record.status)},
               {"depth", scope.depth()},
               {"openedAt", millis_of(identity.opened.at)},
               {"audit", add_audit(subject, record.audit)}};
    if (scope.parent()) fields.set("parent", tree_.id_of(identity.parent));
    if (record.exited) fields.set("exitedAt", millis_of(record.exited->at));
    const Scope& foreseen = *outlook_.find(identity.name).scope;
    const std::string why = why_rolled_back(foreseen);
    if (!why.empty()) fields.set("whyRolledBack", why);
    if (const std::string_view result = result_of_scope(outlook_, foreseen); !result.empty())
      fields.set("result", result);
    scopes_.push_back(std::move(fields));

    add_event(subject, identity.opened, "opened", to_string(identity.kind));
    const bool closed_first =
        record.exited && (!record.rollback_started || record.exited->step < record.rollback_started->step);
    const auto is_loss = [](const AuditLine& line) { return line.action == "owner_lost"; };
    if (closed_first && std::ranges::none_of(record.audit, is_loss))
      add_event(subject, *record.exited, "closed", "");
    if (record.rollback_started) add_event(subject, *record.rollback_started, "rollback_started", why);
    if (record.rollback_ended)
      add_event(subject, *record.rollback_ended, "rollback_ended",
                is_undone(scope) ? "all undone" : "incomplete");
  }

  void add(const Receipt& receipt) {
    const ReceiptIdentity& identity = receipt.identity();
    const ReceiptProgress& record = receipt.progress();
    const Subject subject{tree_.id_of(identity.name), identity.effect_id, receipt.scope().depth() + 1};
    List attempts{record.queued ? add_queued(subject, receipt) : add_attempt(subject, record.execution)};
    for (const Attempt& undo : record.undos) attempts.push_back(add_attempt(subject, undo));

    Map fields = to_value(snapshot(tree_, receipt)).as_map();
    fields.set("executionKey", idempotency_key(subject.id, identity.key_form, Phase::Execution));
    fields.set("recoveryKey", idempotency_key(subject.id, identity.key_form, Phase::Recovery));
    if (identity.execute.sends_key) fields.set("sendsExecutionKey", *identity.execute.sends_key);
    if (identity.recover.sends_key) fields.set("sendsRecoveryKey", *identity.recover.sends_key);
    fields.set("undoReads", list_of_texts(undo_reads_of(receipt)));
    if (record.queued) fields.set("queuedAt", millis_of(record.execution.started.at));
    fields.set("attempts", attempts);
    fields.set("audit", add_audit(subject, record.audit));
    fields.set("dismissed", record.left_to == LeftTo::Nobody);
    if (with_payloads_) fields.set("payloads", describe_payloads(receipt.payloads()));
    const Receipt& foreseen = *outlook_.find(identity.name).receipt;
    if (const std::optional<Trouble> trouble = trouble_of(outlook_, foreseen)) {
      fields.set("attention", trouble->reason);
      const Group group = stuck_receipt(origin_, outlook_, foreseen).value().group;
      advice_.push_back(advice_for(outlook_, foreseen, trouble->reason, group.id));
    }
    receipts_.push_back(std::move(fields));
  }

  Value finish(const Head& head, Unit subject) {
    if (subject.scope == &tree_.root()) {
      if (tree_.run().listing != RunListing::None) advice_.push_back(advice_for_run(tree_));
      if (advice_.empty() && head.summary.attention != 0)
        advice_.push_back(advice_for_tree(head, reason_of(head.summary)));
    }
    Map root = describe(head).into_map();
    root.set("resources", list_of_texts(resources_of(tree_)));
    if (const std::string_view result = result_of_scope(outlook_, outlook_.root()); !result.empty())
      root.set("result", result);
    List timeline;
    for (const auto& [step, event] : events_) timeline.push_back(event);
    return Map{{"id", subject.scope ? tree_.ref(*subject.scope).id : tree_.ref(*subject.receipt).id},
               {"type", subject.scope ? "scope" : "receipt"},
               {"root", root},
               {"fingerprint", fingerprint_of(outlook_)},
               {"scopes", scopes_},
               {"receipts", receipts_},
               {"timeline", timeline},
               {"advice", advice_}};
  }

 private:
  struct Subject {
    std::string id;
    std::string name;
    int depth;
  };

  void add_event(const Subject& subject, Moment moment, std::string_view event, std::string_view detail) {
    events_.emplace(moment.step, Map{{"at", millis_of(moment.at)},
                                     {"depth", subject.depth},
                                     {"subject", subject.id},
                                     {"name", subject.name},
                                     {"event", event},
                                     {"detail", detail}});
  }

  Value add_attempt(const Subject& subject, const Attempt& attempt) {
    const std::string_view phase = attempt.number == 0 ? "execute" : "recover";
    Map fields{{"id", attempt.number == 0 ? subject.id : attempt_id(subject.id, attempt.number)},
               {"phase", phase},
               {"outcome", to_string(attempt.outcome)},
               {"startedAt", millis_of(attempt.started.at)},
               {"owner", attempt.owner},
               {"sends", attempt.sends},
               {"wasInDoubt", attempt.doubted_at.has_value()},
               {"keyNumber", attempt.key_number}};
    if (attempt.ended) fields.set("endedAt", millis_of(attempt.ended->at));
    std::string detail =
        attempt.doubted_at && attempt.outcome != Outcome::Unknown ? "after being in doubt" : "";
    if (attempt.error) {
      fields.set("error", Map{{"code", attempt.error->code}, {"message", attempt.error->message}});
      detail = fmt::format("{}: {}", attempt.error->code, attempt.error->message);
    }
    if (attempt.outcome == Outcome::Queued || attempt.outcome == Outcome::Dropped) return fields;
    add_event(subject, attempt.started, fmt::format("{}_started", phase), "");
    if (attempt.outcome != Outcome::Running) {
      add_event(subject, attempt.ended.value_or(attempt.started),
                fmt::format("{}_{}", phase, to_string(attempt.outcome)), detail);
    }
    return fields;
  }

  /// Its execution is shown as its latest try.
  Value add_queued(const Subject& subject, const Receipt& receipt) {
    Attempt execution = receipt.progress().execution;
    const Outcome outcome = outcome_of(receipt);
    if (receipt.state() == ReceiptState::Queued) execution.outcome = outcome;
    add_event(subject, execution.started, "queued",
              outcome == Outcome::Dropped ? "and since dropped" : "until its boundary is kept");
    execution.started = receipt.progress().queued.value().tried.value_or(execution.started);
    return add_attempt(subject, execution);
  }

  List add_audit(const Subject& subject, const std::vector<AuditLine>& audit) {
    List lines;
    for (const AuditLine& line : audit) {
      Map fields{{"at", millis_of(line.moment.at)},
                 {"action", line.action},
                 {"owner", line.owner},
                 {"outcome", line.outcome},
                 {"reason", line.reason}};
      const std::string* lost = line.action == "owner_lost" ? first_owner() : nullptr;
      if (lost) fields.set("lostOwner", *lost);
      lines.push_back(std::move(fields));
      add_event(subject, line.moment, line.action,
                line.outcome.empty() ? line.reason : fmt::format("{}: {}", line.outcome, line.reason));
    }
    return lines;
  }

  /// Only the process that began a tree has its scopes open. Null if each send has been repeated since.
  const std::string* first_owner() const {
    for (const Receipt& receipt : tree_.receipts()) {
      if (receipt.progress().execution.rounds == 1) return &receipt.progress().execution.owner;
    }
    return nullptr;
  }

  const Origin& origin_;
  const Tree& tree_;
  const Tree& outlook_;
  bool with_payloads_;
  List scopes_;
  List receipts_;
  List advice_;
  std::multimap<std::int64_t, Value> events_;
};

}  // namespace

std::string reason_of(const Summary& summary) {
  if (!summary.reason.empty()) return summary.reason;
  if (summary.attention & kOwnerLost) return "its process was lost, and no worker has finished it yet";
  if (summary.attention & kUnfinishedRollback) return "its rollback has not ended";
  return summary.attention & kLateNews
             ? "a fenced process has reported on a call, and no worker has read that yet"
             : "";
}

Value describe(const Head& head) {
  List attention;
  for (const std::string_view name : attention_names(head.summary.attention)) attention.push_back(name);
  Map fields{{"id", head.id},
             {"namespace", head.origin.name_space},
             {"name", head.origin.name},
             {"kind", to_string(head.origin.kind)},
             {"status", to_string(head.summary.status)},
             {"attention", attention},
             {"reason", reason_of(head.summary)},
             {"createdAt", millis_of(head.origin.created_at)},
             {"updatedAt", millis_of(head.updated_at)},
             {"pruned", head.pruned}};
  if (head.summary.due_at) fields.set("dueAt", millis_of(*head.summary.due_at));
  if (!head.owner.empty()) fields.set("owner", head.owner);
  if (!head.origin.trace_id.empty()) fields.set("traceId", head.origin.trace_id);
  return fields;
}

Value report(const Reading& reading, bool with_payloads) {
  const Tree& tree = reading.tree();
  const Unit subject = reading.subject();
  Report result{reading, with_payloads};
  const auto is_shown = [&](const Scope& scope) { return subject.scope && scope.is_within(*subject.scope); };
  for (const Scope& scope : tree.scopes()) {
    if (is_shown(scope)) result.add(scope);
  }
  for (const Receipt& receipt : tree.receipts()) {
    if (&receipt == subject.receipt || is_shown(receipt.scope())) result.add(receipt);
  }
  return result.finish(reading.head(), subject);
}

Value millis_of(Time time) { return time.time_since_epoch().count(); }

List list_of_texts(const std::vector<std::string>& texts) {
  List list;
  for (const std::string& text : texts) list.push_back(text);
  return list;
}

}  // namespace ebb::ledger
