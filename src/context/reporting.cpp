#include "context/reporting.hpp"

namespace ebb {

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

bool may_send(const InvokeContext& context) {
  const Sending* sending = context.inside_change() ? context.sending().get() : nullptr;
  return !sending || !sending->may_send || sending->may_send();
}

void require_right_to_send(const InvokeContext& context) {
  if (may_send(context)) return;
  throw_unsent(
      {std::string{kCancelledCode}, "The call was not sent, because this process has lost its scope."});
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
