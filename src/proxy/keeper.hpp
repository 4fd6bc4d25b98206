// The ledger's worker, for a proxy. It calls handlers only while it has the turn, so that no `verify` or undo
// runs beside a call of the client's.
#pragma once

#include <set>
#include <string>

#include "io/fiber.hpp"
#include "ledger/worker/worker.hpp"
#include "proxy/turn.hpp"

namespace ebb::proxy {

class Keeper {
 public:
  /// Starts to do what comes due, such as an undo that a person has asked for.
  Keeper(ledger::Core& core, Turn& turn);
  /// Waits for the unit in hand.
  ~Keeper();

  // The caller of these has the turn.

  /// Does all that is due now, and waits for slow sends that may still land.
  void settle();
  /// The same, if anything has been listed since. A later change would hide what became of one in doubt.
  void settle_what_is_new();
  /// Says that the turn leaves no doubt behind, which spares the next one a look at the ledger.
  void end_turn_well() { has_last_turn_ended_well_ = true; }

 private:
  void keep_working();
  /// True if the turn before may have left a doubt.
  bool begin_turn();
  ledger::Millis time_for_slow_sends(const std::vector<ledger::Head>& listed) const;

  ledger::Core& core_;
  Turn& turn_;
  ledger::Worker worker_{core_};
  /// The scopes that were still listed after the last settle().
  std::set<std::string> left_listed_;
  bool has_last_turn_ended_well_ = false;
  CancellationSource ending_;
  io::Task working_;
  io::Task applying_history_;
};

}  // namespace ebb::proxy
