// What drivers and the step engine tell the send that the current context is in, and what they ask it.
// Outside a send nothing here has any effect, and outside a change no mark is left.
#pragma once

#include <chrono>
#include <exception>
#include <optional>

#include "context/sending.hpp"
#include "ebb/error.hpp"

namespace ebb {

/// The longest Retry-After that a retry inside a send waits out. A longer one is left to the ledger.
inline constexpr std::chrono::seconds kLongestPauseInSend{5};

/// The evidence of the change that `context` is inside. Null if there is none.
Evidence* evidence_of(const InvokeContext& context);

void report_answer(Mark mark, Evidence::Pause retry_after = {});
void report_failure(const std::exception_ptr& error, Mark mark, Evidence::Pause retry_after = {});
/// Throws `error`, which ends a call that changed nothing.
[[noreturn]] void throw_unsent(Error error);

/// False inside a change whose scope this process may have lost. Any thread may ask.
bool holds_scope(const InvokeContext& context);
/// Throws ERR_INVOKE_CANCELLED unless holds_scope().
void require_scope(const InvokeContext& context);

/// What a driver asks just before the wire, for a call that may change something. If the answer is true, the
/// change counts as having left: see context/departure.hpp. Any thread may ask.
bool may_send(const InvokeContext& context);
/// Throws ERR_INVOKE_CANCELLED unless may_send().
void require_right_to_send(const InvokeContext& context);

/// Null unless `context` is inside a send whose caller can withdraw.
Departure* departure_of(const InvokeContext& context);

/// Its token is cancelled once a call on `context` may not be tried again: with the context's own, and also
/// in a change that is only left to finish.
class [[nodiscard]] RetryGate {
 public:
  explicit RetryGate(const InvokeContext& context);
  const CancellationToken& token() const { return source_.token(); }

 private:
  CancellationSource source_;
  std::optional<CancellationCallback> on_withdrawal_;
};

/// Until the end of the block, keeps the evidence of the current context's calls apart as well.
class [[nodiscard]] StepEvidence {
 public:
  StepEvidence();
  /// Null outside a change.
  Evidence* get() const { return evidence_; }

 private:
  std::optional<ContextScope> scope_;
  Evidence* evidence_ = nullptr;
};

}  // namespace ebb
