// What the console's page asks of the ledger. page/api.js has the types of the answers.
//
// No answer holds a number that JavaScript would round: such an integer goes as text, and so does a payload.
#pragma once

#include <string_view>

#include "ledger/operator/operator.hpp"

namespace ebb::console {

/// Each call throws an http::Refusal for a request that is wrong, and otherwise what the ledger throws.
class Api {
 public:
  Api(ledger::Core& core, bool has_handlers) : core_{core}, books_{core}, has_handlers_{has_handlers} {}

  /// `about`, `scopes`, `scope`, `payloads` or `plan`.
  Value read(std::string_view name, const Value& query) const;
  /// `reconcile`, `dismiss` or `rollback`.
  Value change(std::string_view name, const Value& body) const;

 private:
  Value about() const;
  Value scopes(const Value& query) const;
  List search(const ledger::ListQuery& query, const std::string& text) const;
  Value payloads(const std::string& receipt) const;
  Value reconcile(const Value& body) const;
  void require_handlers() const;

  ledger::Core& core_;
  ledger::Operator books_;
  bool has_handlers_;
};

}  // namespace ebb::console
