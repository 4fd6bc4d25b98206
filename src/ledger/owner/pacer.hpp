// How fast the worker may call an action again after a call that got it nowhere.
//
// Each such retry takes a permit. Permits trickle in at a rate that a partner in trouble can bear, and each
// retry that gets somewhere earns two, so the rate doubles with every round trip once the partner is back.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include "ledger/environment.hpp"
#include "ledger/tree/units.hpp"

namespace ebb::ledger {

/// Actions are named as `id@version`. Any thread may use it.
class Pacer {
 public:
  explicit Pacer(Environment& environment) : environment_{environment} {}

  std::size_t permits(const std::string& handler);
  /// It may take more than there are, which later retries then wait for.
  void take(const std::string& handler, std::size_t count);
  bool try_take(const std::string& handler);
  void note_progress(const std::string& handler);
  void note_failure(const std::string& handler);
  /// Whether the latest try of a queued action hung.
  bool hangs(const std::string& handler);
  void note_try(const std::string& handler, bool has_hung);

 private:
  struct Bucket {
    double permits;
    Millis filled;
    Millis last_progress{};
    bool hangs = false;
  };

  Bucket& filled_bucket(const std::string& handler);

  Environment& environment_;
  std::mutex mutex_;
  std::map<std::string, Bucket> buckets_;
};

/// The calls of one visit of the worker.
class Permits {
 public:
  /// One permit of `prepaid`, unless that is empty, was taken when the tree was claimed.
  Permits(Pacer& pacer, std::string prepaid) : pacer_{pacer}, prepaid_{std::move(prepaid)} {}

  /// A walk meets receipts in the order of their undos, so the same few would take every permit. This sets
  /// permits aside for those of `due` that have been tried least.
  void reserve(std::vector<const Receipt*> due, Time now);
  /// Until this is called, a retry that hung is passed over: it would keep the others waiting.
  void admit_hung() { admits_hung_ = true; }

  /// Calls `call`, unless the receipt is still in its backoff at `now` or its action has no permit.
  /// `call` returns how many requests that took, as far as it knows.
  template <class Call>
  void spend_on(const Receipt& receipt, Time now, Call call) {
    const bool is_retry = receipt.progress().backoff.has_value();
    if (is_retry && !admit_retry(receipt, now)) return;
    const std::size_t requests = call();
    if (is_retry) note_retry(receipt, requests);
  }

 private:
  bool is_ready_to_retry(const Receipt& receipt, Time now) const;
  bool take_for(const Receipt& receipt);
  bool admit_retry(const Receipt& receipt, Time now);
  void note_retry(const Receipt& receipt, std::size_t requests);

  Pacer& pacer_;
  std::string prepaid_;
  std::unordered_set<const Receipt*> reserved_;
  bool admits_hung_ = false;
};

}  // namespace ebb::ledger
