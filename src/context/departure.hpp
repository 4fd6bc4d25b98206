// What a withdrawal (io/withdrawal.hpp) does to one send of a change.
//
// Until something of the change has left the process, it cancels the send, which then has plainly failed.
// After that, cutting it short would leave its outcome unknown. So the whole change may finish, with the
// actions inside it, but nothing in it is tried again.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "context/evidence.hpp"
#include "ebb/cancellation.hpp"

namespace ebb {

/// How long a change without a timeout may go on after a withdrawal.
inline constexpr std::chrono::milliseconds kTimeToFinishAChange = std::chrono::seconds{30};

/// Any thread may use it.
class Departure {
 public:
  /// `stop` cancels the send, and must ignore the withdrawal of `caller`.
  Departure(CancellationToken caller, CancellationSource stop, Evidence evidence);

  /// Cancelled as soon as nobody waits for the change.
  const CancellationToken& caller() const { return caller_; }
  /// Something that may change the outside world is about to leave. False if a withdrawal came first.
  bool leave() { return reach(Stage::Left); }
  /// The change has a timeout of its own, which it may use up.
  void allow(std::chrono::milliseconds timeout);

 private:
  enum class Stage : std::uint8_t { Preparing, Left, Withdrawn };

  /// Whichever of the two comes first holds.
  bool reach(Stage stage);
  void heed_withdrawal();

  CancellationToken caller_;
  CancellationSource stop_;
  Evidence evidence_;
  std::atomic<Stage> stage_ = Stage::Preparing;
  std::atomic<std::chrono::milliseconds> time_to_finish_{kTimeToFinishAChange};
  CancellationCallback on_cancel_{caller_, [this] { heed_withdrawal(); }};
};

}  // namespace ebb
