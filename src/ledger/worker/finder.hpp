// Which trees the worker takes next.
#pragma once

#include <string>
#include <vector>

#include "ledger/owner/core.hpp"
#include "ledger/tree/queue.hpp"

namespace ebb::ledger {

struct Job {
  std::string tree;
  /// Otherwise this process was holding it already.
  bool claimed = true;
  /// The action whose permit was taken for it, if any.
  std::string prepaid{};
};

/// How many more trees the worker has places for. The last two are at most the first.
struct Places {
  std::size_t in_all = 0;
  std::size_t for_untried = 0;
  std::size_t for_hung = 0;
};

/// For one worker, and one caller at a time.
class JobFinder {
 public:
  explicit JobFinder(Core& core) : core_{core} {}

  /// Claims trees that are due, and adds them to `jobs`. If it throws, those added so far are still good.
  void find(Places places, std::vector<Job>& jobs);
  /// Call it if claimed trees may have been dropped.
  void look_for_strays() { next_search_for_strays_ = {}; }

 private:
  void add_strays(const std::string& owner, std::vector<Job>& jobs);
  std::vector<Queue> queues_in_turn();
  std::size_t claim_from(const Queue& queue, const std::string& owner, DueQuery query,
                         std::vector<Job>& jobs);

  Core& core_;
  Millis next_search_for_strays_{};
};

}  // namespace ebb::ledger
