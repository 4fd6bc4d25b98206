// What every fuzz target shares. A target defines fuzz(); a crash or an exception out of it is a finding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "ebb/error.hpp"

namespace ebb::fuzzing {

void fuzz(std::string_view input);

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error{property};
}

/// Empty if `call` refuses its input with an Error, which is the only way in which it may fail.
template <class Call>
auto unless_refused(Call call) -> std::optional<decltype(call())> {
  try {
    return call();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace ebb::fuzzing

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ebb::fuzzing::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
