// The parameters of a request, read strictly.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "ebb/effects.hpp"
#include "ledger/stores/head.hpp"

namespace ebb::sdk {

/// Its code is EFFECT_INVALID.
class InvalidParams : public EffectError {
 public:
  explicit InvalidParams(std::string message) : EffectError{"EFFECT_INVALID", std::move(message)} {}
};

/// Null stands for absence. Everything here throws InvalidParams, which names the parameter.
class Params {
 public:
  Params(Value params, std::initializer_list<std::string_view> known);

  const Value& operator[](std::string_view name) const { return params_[name]; }
  bool has(std::string_view name) const { return !params_[name].is_null(); }
  /// True also if it is given as null.
  bool names(std::string_view name) const { return params_.is_map() && params_.as_map().contains(name); }

  /// Empty if it is absent.
  std::string text(std::string_view name) const;
  bool flag(std::string_view name) const;
  std::int64_t integer(std::string_view name) const;
  /// From 1.
  std::size_t count(std::string_view name, std::size_t if_absent) const;
  ledger::Millis length(std::string_view name, ledger::Millis if_absent) const;
  /// One of the choices, or empty if it is absent.
  std::string choice(std::string_view name, std::initializer_list<std::string_view> choices) const;

 private:
  Value params_;
};

}  // namespace ebb::sdk
