// This process's identity in the store.
//
// Nothing is sent on behalf of an owner unless holds() has just said so. It says so without asking the store
// only while a lease, counted from before the store granted it, is still running.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "io/sync.hpp"
#include "ledger/environment.hpp"
#include "ledger/stores/store.hpp"

namespace ebb::ledger {

struct Owner {
  std::string id;
  /// The uptime at which the last successful renewal was asked for.
  std::atomic<Millis> renewed{};
  /// The store has removed it. That is final.
  std::atomic<bool> fenced{false};
  /// Under the lease's lock: see Lease::term().
  CancellationSource term{};
};

class Lease {
 public:
  Lease(Store& store, Environment& environment, Millis length)
      : store_{store}, environment_{environment}, length_{length} {}

  /// The owner of new work. Joins the store at first, and again under a new id after being fenced.
  std::shared_ptr<Owner> owner();
  /// False if the owner is fenced. Throws if its lease has run out and the store cannot be asked.
  bool holds(Owner& owner) { return renew_if_older(owner, length_); }
  /// The same without asking the store, so false also where holds() would renew.
  bool is_running(const Owner& owner) const;
  /// Cancelled when the owner is fenced, or soon after its lease has run out.
  CancellationToken term(const Owner& owner) const;
  /// Call it often. It gives a renewal until its next call to come through.
  void end_term_if_overdue();
  /// Renews the lease, if there is one and it is at least `age` old.
  void renew(Millis age);
  void leave();
  /// The uptime of the last renewal. Absent before the first.
  std::optional<Millis> renewed() const;

  /// The store read its clock at some moment of the last renewal, so its time lies between these two. A wait
  /// that must not be cut short starts at the latest and ends by the earliest.
  struct StoreTime {
    Time earliest;
    Time latest;
  };
  StoreTime store_time() const;

 private:
  std::shared_ptr<Owner> current() const;
  bool renew_if_older(Owner& owner, Millis age);
  void fence(Owner& owner);
  void set_clock(Time store_time, Millis asked);

  Store& store_;
  Environment& environment_;
  Millis length_;
  io::Mutex renewing_;
  mutable std::mutex mutex_;
  std::shared_ptr<Owner> owner_;
  bool was_overdue_ = false;
  std::atomic<Time> earliest_time_at_boot_{};
  std::atomic<Time> latest_time_at_boot_{};
};

}  // namespace ebb::ledger
