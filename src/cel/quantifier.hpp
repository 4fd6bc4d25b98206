// The rule that `&&`, `||`, all() and exists() share: one deciding term wins, even over another's failure.
#pragma once

#include <optional>
#include <string>

#include "cel/operation.hpp"

namespace ebb::cel {

class Quantifier {
 public:
  /// `deciding` is true for `||` and exists().
  Quantifier(Evaluation& evaluation, bool deciding) : evaluation_{evaluation}, deciding_{deciding} {}

  /// Evaluates one more term. True once the result is decided.
  bool decided_by(const Operation& term) {
    Value scratch;
    const Value* truth = term.evaluate(evaluation_, scratch);
    if (truth && truth->is_bool()) {
      decided_ = truth->as_bool() == deciding_;
      return decided_;
    }
    // Failing costs far more than an operation does.
    evaluation_.budget.spend(16);
    if (truth) evaluation_.fail_type("a condition", "a bool", *truth);
    if (!first_failure_) first_failure_ = std::move(evaluation_.failure);
    return false;
  }

  const Value* result(Value& scratch) {
    if (decided_) return store(scratch, deciding_);
    return first_failure_ ? evaluation_.fail(std::move(*first_failure_)) : store(scratch, !deciding_);
  }

 private:
  Evaluation& evaluation_;
  bool deciding_;
  bool decided_ = false;
  std::optional<std::string> first_failure_;
};

}  // namespace ebb::cel
