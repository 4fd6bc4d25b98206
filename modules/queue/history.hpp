// What has happened to a message that failed or came again. The broker forgets that with each delivery, so it
// is kept in the ledger: as the output of a passive scope, whose key is the message's digest.
//
// One delivery at a time has a history, among all processes. It never says that a message is handled: only
// the handler's key does.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "io/sync.hpp"
#include "kernel/journal.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::modules::queue {

using kernel::WallTime;

struct History {
  std::int64_t failures = 0;
  /// How often a process ended while `is_running` was set.
  std::int64_t deaths = 0;
  bool is_running = false;
  WallTime retry_at{};
  /// Since when its key has been unsettled. Zero if it is not.
  WallTime unsettled_since{};
  /// Once it is given up: the headers that its dead letter gains.
  Value verdict{};
};

class Histories {
 public:
  /// Returns once the history is durable.
  using Save = std::function<void()>;

  /// `name` and `path` are those of the scopes, and so keep their keys apart from all others.
  Histories(ledger::Core& core, std::string name, std::string path);

  /// False if the message has none. It begins none.
  bool may_have(const std::string& digest) const;
  /// Waits for other deliveries in this process. Throws EFFECT_SCOPE_BUSY if one in another process has the
  /// history, and whatever else the ledger does.
  void with_history(const std::string& digest, const CancellationToken& cancellation,
                    const std::function<void(History&, const Save&)>& work);

 private:
  class Turn;

  ledger::NewScope scope_with(const ScopeKey& key) const;

  ledger::Core& core_;
  std::string name_;
  std::string path_;

  std::mutex mutex_;
  io::ConditionVariable turn_ended_;
  std::set<std::string> in_hand_;
};

}  // namespace ebb::modules::queue
