// Collects the receipts that actions make inside the zone of a claim, such as an Idempotency.Once holds.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "ebb/context.hpp"

namespace ebb::modules::effect {

/// Whether the body may run again while a change of its earlier run stands.
enum class Repeat : std::uint8_t { Forbidden, Allowed };
/// By id.
using Receipts = std::map<std::string, Repeat>;

struct Collected {
  Receipts made;
  /// The ids of those whose undo a call inside the zone has sent.
  std::set<std::string> taken_back;
};

/// Any thread or fiber may use it.
class ClaimedZones {
 public:
  /// Adds to `collected` until the end of the block. Nobody else may use that meanwhile.
  class [[nodiscard]] Collecting {
   public:
    Collecting(ClaimedZones& zones, const ZoneEntry& zone, std::string holder, Collected& collected);
    Collecting(const Collecting&) = delete;
    Collecting& operator=(const Collecting&) = delete;
    ~Collecting();

   private:
    ClaimedZones& zones_;
    const ZoneEntry& zone_;
  };

  bool any_open() const { return open_ > 0; }
  /// For the claims around the current call. The innermost guards the change, so the others may repeat.
  void note_made(const std::string& receipt_id);
  /// The same for changes whose result another claim has replayed.
  void note_replayed(const Receipts& receipts);
  /// Call it inside the send of an undo.
  void note_undo(const std::string& receipt_id);

 private:
  struct Claimed {
    std::string holder;
    Collected* collected;
  };

  /// Innermost first. Needs the mutex.
  std::vector<const Claimed*> around(const InvokeContext& context) const;

  std::mutex mutex_;
  std::unordered_map<const ZoneEntry*, Claimed> by_zone_;
  std::atomic<std::size_t> open_ = 0;
};

}  // namespace ebb::modules::effect
