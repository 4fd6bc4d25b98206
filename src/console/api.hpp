// What the console's page asks of the ledger and the journals. page/api.js has the types of the answers.
//
// No answer holds a number that JavaScript would round: such an integer goes as text, and so does a payload.
#pragma once

#include <string_view>

#include "ledger/operator/operator.hpp"
#include "modules/durable-local/operator/operator.hpp"

namespace ebb::console {

/// Each call throws an http::Refusal for a request that is wrong, and otherwise what the operators throw.
class Api {
 public:
  /// `core` may be null, unless it `has_handlers`.
  Api(ledger::Core* core, const std::vector<modules::durable_local::Store*>& journals, bool has_handlers)
      : core_{core}, runs_{journals, core}, has_handlers_{has_handlers} {}

  /// `about`, `scopes`, `scope`, `payloads`, `plan`, `runs`, `run` or `run-payloads`.
  Value read(std::string_view name, const Value& query) const;
  /// `reconcile`, `dismiss`, `rollback`, `cancel` or `retry`.
  Value change(std::string_view name, const Value& body) const;

 private:
  Value about() const;
  Value scopes(const Value& query) const;
  Value scope(const std::string& id) const;
  List search(const ledger::ListQuery& query, const std::string& text) const;
  Value payloads(const std::string& receipt) const;
  Value reconcile(const Value& body) const;
  ledger::Operator books() const;
  void require_handlers() const;

  // api_runs.cpp
  const modules::durable_local::Operator& journals() const;
  Value runs(const Value& query) const;
  Value held_runs_that_the_ledger_lacks() const;
  Value run(const std::string& id) const;
  Value run_payloads(const Value& query) const;

  ledger::Core* core_;
  modules::durable_local::Operator runs_;
  bool has_handlers_;
};

}  // namespace ebb::console
