// What can be said of many scopes only by reading each: their results, and the groups of what is stuck.
//
// It remembers what it has read for as long as a scope's head stays the same, so a page can ask again and
// again. It writes nothing, and any number of fibers may use it.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "ledger/operator/stuck.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::ledger {

class Overview {
 public:
  explicit Overview(Core& core) : core_{core} {}

  /// Each as describe() has it, plus `{resources: ["type:id"], result?}`.
  List rows(const std::vector<Head>& heads);

  /// The whole attention list: `{scopes: how many, groups}`, the largest group first. A scope with several
  /// troubles is in several groups. Each is `{id, namespace, action, cause, summary, pattern, remedies,
  /// count, scopes, leftToWorker, oldestAt, undoReads}`.
  Value totals();
  /// What is stuck in one group, or in any if `group` is empty. The oldest scope comes first.
  std::vector<Stuck> stuck(std::string_view group = {});

 private:
  struct Digest {
    Head head;
    std::string_view result{};
    std::vector<std::string> resources{};
    std::vector<Stuck> stuck{};
  };
  using Digests = std::vector<std::shared_ptr<const Digest>>;
  struct Remembered {
    std::shared_ptr<const Digest> digest;
    Millis used_at;  // an uptime
  };

  Digests digests_of(const std::vector<Head>& heads);
  Digests recall(const std::vector<Head>& heads);
  Digest read(const Head& head) const;

  Core& core_;
  std::mutex mutex_;
  std::unordered_map<std::string, Remembered> remembered_;
};

/// Given all of a group, which is not empty: `{group: (as in Overview::totals), workers, members}`, with
/// `count` members from `first` on. Each is `{subject, scope, receipt?, resources, detail, waiting, key?,
/// startedAt, triedAt?}`, and each of `waiting` is `{receipt, action, resources}`.
Value preview_of(Core& core, std::span<const Stuck> members, std::size_t first = 0,
                 std::size_t count = SIZE_MAX);

/// The error for a group that has nothing in it.
EffectError no_such_group(std::string_view id);

}  // namespace ebb::ledger
