// Evaluates an expression in one call.
#pragma once

#include <string_view>
#include <vector>

#include "cel/program.hpp"
#include "tests/support/errors.hpp"

namespace ebb::cel {

/// Each of `names` is a slot, so nothing that reads one is folded.
inline Value evaluated(std::string_view source, const Map& names = {}) {
  Environment environment;
  std::vector<const Value*> slots;
  for (const auto& [name, value] : names) {
    environment.define_slot(std::string{name.as_string()}, slots.size());
    slots.push_back(&value);
  }
  return compile(parse(source), environment).evaluate(slots);
}

inline Error failure_of(std::string_view source, const Map& names = {}) {
  return testing::error_of([&] { evaluated(source, names); });
}

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

}  // namespace ebb::cel
