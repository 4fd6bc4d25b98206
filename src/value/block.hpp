// Allocation of the counted blocks behind strings, lists, maps and objects.
#pragma once

#include <limits>

#include "ebb/error.hpp"
#include "ebb/value.hpp"

namespace ebb::detail {

[[noreturn, gnu::cold]] inline void throw_too_large() {
  throw Error{"ERR_VALUE_TOO_LARGE", "a value may hold at most 2,147,483,647 bytes or elements"};
}

inline Block* allocate_block(std::size_t capacity, std::size_t bytes) {
  if (capacity > std::numeric_limits<std::int32_t>::max()) throw_too_large();
  return new (::operator new(sizeof(Block) + bytes)) Block{.capacity = static_cast<std::uint32_t>(capacity)};
}

inline void free_block(Block* block) { ::operator delete(block); }

inline Block* share(Block* block) {
  if (block) block->references.fetch_add(1, std::memory_order_relaxed);
  return block;
}

inline bool is_sole_owner(const Block* block) {
  return block->references.load(std::memory_order_acquire) == 1;
}

/// Gives up one reference, and says whether it was the last. A sole owner needs no atomic write.
inline bool drop_reference(Block* block) {
  return is_sole_owner(block) || block->references.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

}  // namespace ebb::detail
