// The processes that execute a journal's runs. An owner is the ledger's, with the same id and lease.
//
// A run is claimed only by an owner that is in this table. Once a lapsed owner is removed its claims are
// void, so it can write no more, and its next renewal tells it so.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "modules/durable-local/journal/tables.hpp"

namespace ebb::modules::durable_local {

struct LiveOwner {
  std::string id;
  std::set<std::string> workflows;
};

class Owners {
 public:
  explicit Owners(Tables& tables);

  /// Tells the others, from the next renewal on, that this process has the workflow.
  void declare(const std::string& workflow);
  /// What the tables call the owner. Two resources of one process may open the same journal, and each comes
  /// and goes by itself.
  std::string row_id(std::string_view owner) const { return std::string{owner} + suffix_; }

  void join(const std::string& owner, std::chrono::milliseconds lease);
  /// False once it has been removed.
  bool renew(const std::string& owner, std::chrono::milliseconds lease);
  // These three make the runs of those whom they remove due.
  void leave(const std::string& owner);
  void remove_lapsed(const std::string& but);
  /// Only for one who knows that none is alive.
  void remove_all();

  std::vector<LiveOwner> live();

 private:
  List parameters(const std::string& owner, std::chrono::milliseconds lease);
  void remove(Statement removal);

  Tables& tables_;
  std::string suffix_;
  std::mutex mutex_;
  List workflows_;
  Sql join_, renew_, leave_, remove_lapsed_, remove_all_, free_runs_, live_;
};

}  // namespace ebb::modules::durable_local
