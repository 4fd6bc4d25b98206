// What the console's page asks of the ledger and the journals. page/api.js has the types of the answers.
//
// No answer holds a number that JavaScript would round: such an integer goes as text, and so does a payload.
#pragma once

#include <memory>
#include <string_view>

#include "ledger/operator/operator.hpp"
#include "ledger/operator/overview.hpp"
#include "modules/durable-local/operator/operator.hpp"

namespace ebb::console {

/// Each call throws an http::Refusal for a request that is wrong, and otherwise what the operators throw.
class Api {
 public:
  /// `core` may be null, unless it `has_handlers`. Once `stop` is cancelled, a remedy for a group
  /// begins no further member.
  Api(ledger::Core* core, const std::vector<modules::durable_local::Store*>& journals, bool has_handlers,
      CancellationToken stop)
      : core_{core},
        overview_{core ? std::make_unique<ledger::Overview>(*core) : nullptr},
        runs_{journals, core},
        has_handlers_{has_handlers},
        stop_{std::move(stop)} {}

  /// `about`, `workers`, `totals`, `group`, `preview`, `scopes`, `scope`, `payloads`, `plan`, `runs`, `run`
  /// or `run-payloads`.
  Value read(std::string_view name, const Value& query) const;
  /// `reconcile`, `dismiss`, `rollback`, `group`, `cancel` or `retry`; and `outputs`, which changes nothing
  /// but is too long for a query.
  Value change(std::string_view name, const Value& body) const;
  /// What is stuck, in one `group` or in all.
  std::string csv(const Value& query) const;

 private:
  Value about() const;
  Value scopes(const Value& query) const;
  Value scope(const std::string& id) const;
  std::vector<ledger::Head> search(const ledger::ListQuery& query, const std::string& text) const;
  Value payloads(const std::string& receipt) const;
  Value reconcile(const Value& body) const;
  Value dismiss(const Value& body) const;
  Value roll_back(const Value& body) const;
  ledger::Core& core() const;
  ledger::Operator books() const { return ledger::Operator{core()}; }
  ledger::Overview& overview() const;

  // api_groups.cpp
  Value totals(const Value& query) const;
  std::vector<ledger::Stuck> members_of(const std::string& group) const;
  Value group(const Value& query) const;
  Value preview(const std::string& group) const;
  Value change_group(const Value& body) const;
  /// Checks the outputs for a whole group, and gives each as text, for the page to send with its portion.
  static Value split_outputs(const Value& body);

  // api_runs.cpp
  const modules::durable_local::Operator& journals() const;
  Value runs(const Value& query) const;
  Value held_runs_that_the_ledger_lacks() const;
  Value run(const std::string& id) const;
  Value run_payloads(const Value& query) const;

  ledger::Core* core_;
  std::unique_ptr<ledger::Overview> overview_;
  modules::durable_local::Operator runs_;
  bool has_handlers_;
  CancellationToken stop_;
};

}  // namespace ebb::console
