// The program's effects, as definitions whose functions are callbacks.
#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <memory>

#include "ledger/owner/core.hpp"
#include "sdk/program.hpp"

namespace ebb::sdk {

class Effects {
 public:
  Effects(Program& program, ledger::Core& core) : program_{program}, core_{core} {}

  /// Takes the parameters of `effect.define`. What it throws, the next two throw again, since a notification
  /// has no answer.
  void define(const Value& params);
  /// Throws why a definition with that number was refused, or EFFECT_INVALID if there was none.
  const std::shared_ptr<const ledger::Definition>& find(std::int64_t effect) const;
  /// Throws the first refusal, since a worker would pass over that effect's receipts.
  void require_all_defined() const;

 private:
  void add(const Value& params);

  Program& program_;
  ledger::Core& core_;
  std::map<std::int64_t, std::shared_ptr<const ledger::Definition>> defined_;
  std::map<std::int64_t, std::exception_ptr> refused_;
};

/// The `lease` of a send made in `context`: until when the program may begin it. Both are 0 if it may not.
List lease_of_send(ledger::Core& core, const InvokeContext& context);

}  // namespace ebb::sdk
