#include "kernel/finally.hpp"

#include "context/sending.hpp"
#include "ebb/error.hpp"
#include "kernel/journal.hpp"

namespace ebb::kernel {
namespace {

/// A change does not see the run that it is in, but whoever waits for it does.
bool is_change_of_halted_run(const InvokeContext& context) {
  for (const Sending* sending = context.sending().get(); sending; sending = sending->caller.sending().get()) {
    try {
      const ContextScope outside{sending->caller};
      throw_if_run_is_halted();
    } catch (const Error&) {
      return true;
    }
  }
  return false;
}

}  // namespace

FinallyScope::FinallyScope() {
  throw_if_run_is_halted();
  JournalPlace* place = JournalPlace::current();
  const bool is_unrecorded = place && place->is_cut_short_unrecorded();
  if (place) place->on_calls = {.heeds_cancellation = false};
  const InvokeContext& caller = InvokeContext::current();
  if (!caller.cancellation().can_be_cancelled()) return;
  const bool is_cancelled = caller.cancellation().is_cancelled();
  if (is_cancelled && is_change_of_halted_run(caller)) return;

  time_.emplace(caller.cancellation(), kLongestCancelledFinally);
  InvokeContext context = caller.with_cancellation(time_->token());
  if (is_unrecorded) {
    // The step that was cut short has no entry, so a replay could not account for any after it.
    place->journal.flush();
    context = context.with_durable_run(nullptr);
  }
  scope_.emplace(std::move(context));
}

}  // namespace ebb::kernel
