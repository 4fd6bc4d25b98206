// This process's identity in the ledger's store and in its journals, which may be different databases.
//
// Nothing is sent on behalf of an owner unless holds() has just said so. It says so without asking them
// only while a lease, counted from before the first of them granted it, is still running. To be removed from
// one is to lose all. A process with a stuck event loop neither joins nor renews, so its work passes on.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ebb/log.hpp"
#include "io/sync.hpp"
#include "ledger/environment.hpp"
#include "ledger/stores/store.hpp"

namespace ebb::ledger {

struct Owner {
  std::string id;
  /// The uptime at which the last successful renewal was asked for.
  std::atomic<Millis> renewed{};
  /// The store or a journal has removed it. That is final.
  std::atomic<bool> fenced{false};
  /// Under the lease's lock: see Lease::term().
  CancellationSource term{};
};

struct FoundRun {
  bool is_live = false;
  /// Why it is held. Empty if it is not, or if an execution has it.
  std::string held{};
};
/// By their trees.
using FoundRuns = std::map<std::string, FoundRun>;

/// A journal of durable runs, as the ledger sees it. Plain threads and fibers call it, and it must not call
/// the lease.
class JournalPort {
 public:
  virtual ~JournalPort() = default;

  virtual std::string identity() const = 0;
  virtual std::string name() const = 0;
  /// Safe to repeat.
  virtual void join(const std::string& owner, Millis lease) = 0;
  /// False once the owner is removed there.
  virtual bool renew(const std::string& owner, Millis lease) = 0;
  virtual void leave(const std::string& owner) = 0;
  /// Of these trees, those whose run it has.
  virtual FoundRuns runs_of(const std::vector<std::string>& trees) = 0;
};

/// Where some trees' runs are.
struct Whereabouts {
  /// As JournalPort::runs_of(), from all the journals here.
  FoundRuns runs;
  /// The journals that could not be asked, but are not gone: a live owner serves them, or this one did.
  std::set<std::string> journals_elsewhere;
  /// Those that were asked.
  std::set<std::string> journals_here{};
};

/// It has no thread: see renewer.hpp. Its constructors throw EFFECT_INVALID for a length under 100 ms.
class Lease {
 public:
  Lease(Store& store, Environment& environment, Millis length, std::string name_space = {});
  /// In journals alone.
  Lease(Environment& environment, Millis length);

  Millis length() const { return length_; }

  /// A present owner joins it now, and later ones as they are made. If this throws, it is not added.
  void add(JournalPort& journal);
  /// Waits out any call to it, and leaves it if it can be reached.
  void remove(JournalPort& journal);
  Whereabouts locate(const std::vector<std::string>& trees);

  /// From now on it neither joins nor renews while `require` throws. Any thread calls that.
  void depend_on(std::function<void()> require);

  /// A worker of this process has started, or stopped. The store is told with the next join or renewal.
  void add_worker() { ++workers_; }
  void remove_worker() { --workers_; }
  bool has_worker() const { return workers_ > 0; }
  /// Tells it now, if there is an owner, or one is just joining.
  void announce_workers();

  /// The owner of new work. Joins at first, and again under a new id after being fenced.
  std::shared_ptr<Owner> owner();
  /// False if the owner is fenced. Throws if its lease has run out and the store cannot be asked.
  bool holds(Owner& owner) { return renew_if_older(owner, length_); }
  /// The same without asking the store, so false also where holds() would renew.
  bool is_running(const Owner& owner) const;
  /// Cancelled when the owner is fenced, or soon after its lease has run out.
  CancellationToken term(const Owner& owner) const;
  /// Call it often. It gives a renewal until its next call to come through.
  void end_term_if_overdue();
  /// Renews the lease if a quarter of it has passed.
  void renew_if_due() { renew(length_ / 4); }
  /// Renews the lease, if there is one and it is at least `age` old.
  void renew(Millis age);
  /// Throws if the ledger's store cannot be left.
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
  Time join_all(const std::string& owner);
  std::optional<Time> renew_all(const std::string& owner);
  void leave_journals(const std::string& owner);
  void leave_all_quietly(const std::string& owner);
  void announce_service(const std::string& owner);
  void require_progress() const;
  std::string names() const;
  void fence(Owner& owner);
  void set_clock(Time store_time, Millis asked);

  Store* store_ = nullptr;
  Environment& environment_;
  Millis length_;
  std::string name_space_;
  // Either of these two allows reading the journals, and changing them takes both, in this order.
  io::Mutex locating_;
  io::Mutex renewing_;
  std::vector<JournalPort*> journals_;
  std::set<std::string> former_journals_;
  std::function<void()> require_ = [] {};  // under renewing_
  std::atomic<int> workers_ = 0;
  bool announced_worker_ = false;  // under renewing_
  mutable std::mutex mutex_;
  std::shared_ptr<Owner> owner_;
  bool was_overdue_ = false;
  std::atomic<Time> earliest_time_at_boot_{};
  std::atomic<Time> latest_time_at_boot_{};
};

class Renewer;

/// The lease of an application that has journals but no ledger, with the threads that keep it.
class LoneLease {
 public:
  LoneLease(std::shared_ptr<Environment> environment, Millis length, Logger log);
  /// Leaves the journals that are still added.
  ~LoneLease();

  Lease& lease() { return lease_; }

 private:
  std::shared_ptr<Environment> environment_;
  Lease lease_;
  std::unique_ptr<Renewer> renewer_;
};

}  // namespace ebb::ledger
