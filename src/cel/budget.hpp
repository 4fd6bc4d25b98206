// What one evaluation may spend. Running out throws Error ERR_CEL_LIMIT, which no `||` absorbs.
#pragma once

#include <cstddef>

#include "ebb/value.hpp"

namespace ebb::cel {

/// A step is one operation inside a macro, one element visited or 16 bytes of text read.
inline constexpr std::size_t kMaxSteps = 50'000'000;
/// The sum of all that an evaluation builds, kept or not.
inline constexpr std::size_t kMaxBuiltBytes = std::size_t{256} << 20U;

class Budget {
 public:
  void spend(std::size_t steps) {
    if (steps > steps_left_) throw_out_of_steps();
    steps_left_ -= steps;
  }
  void read(std::size_t bytes) { spend(bytes / 16); }
  /// Call it before the memory is taken.
  void build(std::size_t count, std::size_t bytes_each = 1) {
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(count, bytes_each, &bytes) || bytes > bytes_left_) throw_out_of_memory();
    bytes_left_ -= bytes;
  }
  void build_elements(std::size_t count) { build(count, sizeof(Value)); }
  /// Pays for writing `value` out in full: shared parts make that far larger than its memory.
  void expand(const Value& value);

 private:
  [[noreturn]] static void throw_out_of_steps();
  [[noreturn]] static void throw_out_of_memory();

  std::size_t steps_left_ = kMaxSteps;
  std::size_t bytes_left_ = kMaxBuiltBytes;
};

}  // namespace ebb::cel
