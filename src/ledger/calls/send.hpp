// The one place where a change leaves the process: intent, lease check, send, settlement.
#pragma once

#include <atomic>
#include <exception>

#include "context/sending.hpp"
#include "ledger/owner/owned_tree.hpp"
#include "ledger/tree/ids.hpp"

namespace ebb::ledger {

/// Marks a receipt as busy until the end of the block. Made and destroyed under the lock.
class [[nodiscard]] Busy {
 public:
  Busy(OwnedTree& owned, Receipt& receipt, Receipt::Busy with = Receipt::Busy::WithAnother)
      : owned_{owned}, receipt_{receipt} {
    receipt_.busy = with;
  }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() {
    receipt_.busy = Receipt::Busy::No;
    owned_.notify();
  }

 private:
  OwnedTree& owned_;
  Receipt& receipt_;
};

/// One run of an author's code for a receipt, made without the lock. Until the end of the block the current
/// context has a Sending, and is also cancelled if the tree or the lease is lost. Its caller's withdrawal
/// reaches it only through a Departure.
class [[nodiscard]] OutgoingCall {
 public:
  enum class Kind : std::uint8_t { Execution, Undo, Verification };

  OutgoingCall(OwnedTree& owned, const Call& call, const InvokeContext& context, Kind kind);

  /// What the drivers saw, for a call that ended in `error`, or in none.
  Evidence::Judgement judge(const std::exception_ptr& error, bool refused) const {
    return sending_->evidence.judge(error, refused);
  }
  void add_authors_error(const std::exception_ptr& error) const {
    sending_->evidence.add_authors_error(error);
  }
  Pace pace(std::string_view error_code, const Evidence::Judgement& judgement) const;
  /// It was cancelled, or told not to send, because the lease had run out. A renewal may have followed.
  bool met_a_lapse() const { return *met_a_lapse_; }

 private:
  Environment& environment_;
  Millis started_;
  CancellationSource stop_;
  std::shared_ptr<std::atomic<bool>> met_a_lapse_ = std::make_shared<std::atomic<bool>>(false);
  CancellationCallback on_lost_tree_;
  CancellationCallback on_lost_lease_;
  std::shared_ptr<Sending> sending_;
  ContextScope inside_;
};

struct Sent {
  /// What the caller should be told, unless it succeeded.
  std::exception_ptr error{};
  int sends = 0;
  /// How many requests the last send made, as far as its drivers say.
  std::size_t requests = 0;
  Evidence::Pause retry_after{};
  bool has_hung = false;
};

/// The worker has its own backoff, so only a caller waits for the change's own `retry`.
enum class Sender : std::uint8_t { Caller, Worker };

/// For a call that failed after it met a lapse. That says nothing of the work, so a durable run must not fail
/// for it: its tree is lost, and the run goes on as after a crash. Needs the lock.
void interrupt_run(OwnedTree& owned);

/// For the receipt's latest attempt.
Call call_for(const Tree& tree, const Receipt& receipt);
/// A root context that keeps only the caller's trace: nothing of the caller can stop an undo.
InvokeContext protected_context();

/// Tells the send that the current context is inside, if any, that an action or a boundary in it has made its
/// change. One that has not joined the send's scope is out of reach of its rollback, so it leaves a mark.
void report_inner_change(bool has_joined_the_scope);

/// Sends what the receipt's state calls for, in `context`, and records how that ended: its execution, its
/// undo, or a repeat of whichever is unknown. It does not throw: see OwnedTree::loss().
Sent send(OwnedTree& owned, Lock& lock, Receipt& receipt, const Definition& definition,
          const InvokeContext& context, Sender sender, const CancellationToken& signal = {});

}  // namespace ebb::ledger
