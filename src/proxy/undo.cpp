#include "proxy/undo.hpp"

#include "ledger/operator/operator.hpp"

namespace ebb::proxy {

void Undo::carry_out(const ledger::Head& head, Change& change, const std::string& reason) {
  // One in doubt is rolled back too, so that it is undone once a person finds that it happened.
  const bool is_in_doubt = change.status == Status::Unknown && change.receipt.recoverable;
  if (may_try(change) || (is_in_doubt && !standing_.overlaps(change.resources))) {
    try {
      if (ledger::Operator{recipe_.ledger()}.rollback(change.scope, reason).status ==
          RollbackStatus::Completed) {
        change.status = Status::Undone;
        change.reason.clear();
      } else {
        change = history_.change_in(head).value_or(change);
      }
    } catch (const Error& error) {
      if (error.code() != "EFFECT_SCOPE_BUSY") throw;
      change.status = Status::Waiting;
      change.reason = error.message();
    }
  }
  if (change.status > Status::Dismissed) standing_.add(change.resources);
}

void Undo::foresee(Change& change) {
  const Ref check = recipe_.check_for(change.receipt);
  if (may_try(change) && check && !foreseen_.overlaps(change.resources)) {
    try {
      check.invoke(change.payloads);
      change.status = Status::Undoable;
      change.reason.clear();
    } catch (const Error& error) {
      InvokeContext::current().cancellation().throw_if_cancelled();
      change.status = Status::Refused;
      change.reason = ledger::storable_text(error.message());
    }
  }
  if (change.status > Status::Dismissed)
    (change.status == Status::Undoable ? foreseen_ : standing_).add(change.resources);
}

// What was refused or has failed before is tried again, since its cause may have gone.
bool Undo::may_try(Change& change) const {
  if (change.status != Status::Undoable && change.status != Status::Failed &&
      change.status != Status::Refused)
    return false;
  if (!standing_.overlaps(change.resources)) return true;
  change.status = Status::Waiting;
  change.reason = "a later change to the same thing is not undone";
  return false;
}

}  // namespace ebb::proxy
