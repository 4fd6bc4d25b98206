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

/// False inside a change that this process may no longer send. Any thread may ask.
bool may_send(const InvokeContext& context);
/// Throws ERR_INVOKE_CANCELLED unless may_send().
void require_right_to_send(const InvokeContext& context);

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
