// The ledger's store, as all processes share it and as one of them reaches it.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "ledger/stores/store.hpp"
#include "tests/simulation/harness/link.hpp"

namespace ebb::simulation {

struct SharedStore {
  using TreeListener = std::function<void(const std::string& tree)>;

  /// Calls to it meet no fault, and take no time.
  std::shared_ptr<ledger::Store> direct;
  /// Empty if no journal can be bound to it.
  std::string identity{};
  Server server{"ledger", ledger::kStoreUnavailable};
  /// The uptime at which the lease of each owner that has not left ends.
  std::map<std::string, Millis> lease_ends{};

  TreeListener on_late_news = [](const std::string&) {};
  /// The tree passes on from an owner that may not have stored its latest answers.
  TreeListener on_takeover = [](const std::string&) {};
};

std::shared_ptr<ledger::Store> faulty_store(Stage& stage, Machine& machine, SharedStore& shared);

}  // namespace ebb::simulation
