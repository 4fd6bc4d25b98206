#include <algorithm>
#include <memory>

#include "ebb/value.hpp"
#include "value/block.hpp"

namespace ebb {

List::List(std::initializer_list<Value> items) {
  if (items.size() == 0) return;
  reserve(items.size());
  std::uninitialized_copy(items.begin(), items.end(), this->items());
  block_->size = static_cast<std::uint32_t>(items.size());
}

List::List(const List& other) noexcept : block_{detail::share(other.block_)} {}

void List::release() const noexcept {
  if (!detail::drop_reference(block_)) return;
  std::destroy_n(items(), block_->size);
  detail::free_block(block_);
}

// Afterwards the block is this list's alone.
void List::reserve(std::size_t capacity) {
  const bool owned = block_ && detail::is_sole_owner(block_);
  capacity = std::max(capacity, size());
  if (capacity == 0 || (owned && capacity <= block_->capacity)) return;
  List grown;
  grown.block_ = detail::allocate_block(capacity, capacity * sizeof(Value));
  if (owned) {
    std::uninitialized_move_n(items(), size(), grown.items());
  } else {
    std::uninitialized_copy(begin(), end(), grown.items());
  }
  grown.block_->size = static_cast<std::uint32_t>(size());
  std::swap(block_, grown.block_);
}

void List::push_back(Value item) {
  if (!block_ || block_->size == block_->capacity) {
    reserve(std::max<std::size_t>(4, 2 * size()));
  } else if (!detail::is_sole_owner(block_)) {
    reserve(size() + 1);
  }
  new (items() + block_->size++) Value{std::move(item)};
}

void List::set(std::size_t index, Value item) {
  reserve(size());
  items()[index] = std::move(item);
}

}  // namespace ebb
