#include "context/reporting.hpp"

#include "context/departure.hpp"
#include "io/withdrawal.hpp"

namespace ebb {
namespace {

constexpr const char* kScopeIsLost = "The call was not sent, because this process has lost its scope.";

}  // namespace

Evidence* evidence_of(const InvokeContext& context) {
  return context.inside_change() && context.sending() ? &context.sending()->evidence : nullptr;
}

void InvokeContext::mark_applied() const {
  if (Evidence* evidence = evidence_of(*this)) evidence->add_answer(Mark::Applied);
}

void report_answer(Mark mark, Evidence::Pause retry_after) {
  const InvokeContext& context = InvokeContext::current();
  if (!context.sending()) return;
  if (context.inside_change()) context.sending()->evidence.count_call();
  context.sending()->evidence.add_answer(context.inside_change() ? mark : Mark::None, retry_after);
}

void report_failure(const std::exception_ptr& error, Mark mark, Evidence::Pause retry_after) {
  const InvokeContext& context = InvokeContext::current();
  if (!context.sending()) return;
  if (context.inside_change()) context.sending()->evidence.count_call();
  context.sending()->evidence.add_failure(error, context.inside_change() ? mark : Mark::None, retry_after);
}

void throw_unsent(Error error) {
  const std::exception_ptr thrown = std::make_exception_ptr(std::move(error));
  report_failure(thrown, Mark::None);
  std::rethrow_exception(thrown);
}

bool holds_scope(const InvokeContext& context) {
  const Sending* sending = context.inside_change() ? context.sending().get() : nullptr;
  return !sending || !sending->may_send || sending->may_send();
}

void require_scope(const InvokeContext& context) {
  if (!holds_scope(context)) throw_unsent({std::string{kCancelledCode}, kScopeIsLost});
}

bool may_send(const InvokeContext& context) {
  if (!holds_scope(context)) return false;
  Departure* departure = context.inside_change() ? departure_of(context) : nullptr;
  return !departure || (!context.cancellation().is_cancelled() && departure->leave());
}

void require_right_to_send(const InvokeContext& context) {
  if (may_send(context)) return;
  const CancellationToken& cancellation = context.cancellation();
  throw_unsent(
      {std::string{kCancelledCode}, cancellation.is_cancelled() ? cancellation.reason() : kScopeIsLost});
}

Departure* departure_of(const InvokeContext& context) {
  return context.sending() ? context.sending()->departure.get() : nullptr;
}

RetryGate::RetryGate(const InvokeContext& context) : source_{context.cancellation()} {
  const Departure* departure = departure_of(context);
  if (!departure) return;
  on_withdrawal_.emplace(departure->caller(), [this, caller = departure->caller()] {
    if (io::is_withdrawn(caller)) source_.cancel(caller.reason());
  });
}

StepEvidence::StepEvidence() {
  const InvokeContext& context = InvokeContext::current();
  const Evidence* whole = evidence_of(context);
  if (!whole) return;
  auto sending = std::make_shared<Sending>(*context.sending());
  sending->evidence = whole->part();
  evidence_ = &sending->evidence;
  scope_.emplace(context.with_sending(std::move(sending), true));
}

}  // namespace ebb
