// What would become of a journal's live runs under another manifest, or with another ledger. It only reads.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "modules/durable-local/deploys/deployment.hpp"

namespace ebb::modules::durable_local {

class Forecast {
 public:
  /// Null stands for an application that has no ledger.
  explicit Forecast(ledger::Core* ledger) : ledger_{ledger} {}

  /// Adds each live run of the journal.
  void add_runs(Store& store, const Deployment& deployment);
  /// Adds only those whose receipts the ledger lacks.
  void add_runs_without_receipts(Store& store);

  /// `{outlook, workflow, reason, runs: [id]}`, the gravest first. An outlook is "held", "own_steps",
  /// "goes_on" or "other_application".
  List groups() const;
  bool holds_any() const { return !runs_.empty() && std::get<Gravity>(runs_.begin()->first) == 0; }

 private:
  using Gravity = std::size_t;

  void add(const RunRecord& run, const Outlook& outlook);
  Outlook outlook_for_receipts(Store& store, const RunRecord& run, const std::string& scope) const;

  ledger::Core* ledger_;
  /// By gravity, workflow and reason.
  std::map<std::tuple<Gravity, std::string, std::string>, List> runs_;
};

}  // namespace ebb::modules::durable_local
