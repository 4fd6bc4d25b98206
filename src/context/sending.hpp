// One call that the ledger makes for a receipt, as drivers see it through InvokeContext::sending(): the send
// of a change or of its undo, or a `verify`.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "context/evidence.hpp"
#include "ebb/context.hpp"

namespace ebb {

/// Thrown by a driver that an undo would have to wait in for its own caller's transaction.
inline constexpr const char* kZoneViolated = "EFFECT_ZONE_VIOLATED";

class Departure;

struct Sending {
  std::string receipt_id;
  bool is_undo = false;
  /// Who waits for this call to end, and may itself be inside another Sending. An undo inherits nothing from
  /// it, so what its zones hold is out of the undo's reach until then.
  InvokeContext caller;
  /// False once the process may have lost the right to send. It does not wait. Drivers ask through
  /// context/reporting.hpp.
  std::function<bool()> may_send;
  /// Drivers add to it only while InvokeContext::inside_change().
  Evidence evidence{};
  /// Null unless the caller can withdraw. The actions inside a change share its own.
  std::shared_ptr<Departure> departure{};
  /// A sender may put anything here. It is kept until the send's outcome is durable, or needs no record.
  std::shared_ptr<void> witness{};
};

}  // namespace ebb
