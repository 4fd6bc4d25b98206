// A map is one block: its entries in order and, past a size at which scanning stops paying, a hash index
// behind them. A slot of the index holds an entry's position plus one, or 0 if it is free.
#include <algorithm>
#include <bit>
#include <span>

#include "ebb/value.hpp"
#include "value/block.hpp"
#include "value/random.hpp"

namespace ebb {
namespace {

std::size_t slots_for(std::size_t capacity) { return std::bit_ceil(2 * capacity); }

// Keyed by a secret of this process, so that a request cannot choose keys that collide.
std::uint64_t hash_key(std::string_view bytes) {
  static const std::array<std::uint64_t, 2> secret{random_uint64(), random_uint64() | 1};
  std::uint64_t hash = secret[0] + bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof hash) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, std::min(sizeof word, bytes.size() - at));
    const auto product = static_cast<__uint128_t>(hash ^ word) * secret[1];
    hash = static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }
  return hash;
}

std::uint64_t hash_key(const Value& key) {
  if (key.is_string()) return hash_key(key.as_string());
  if (!key.is_number()) return 0;
  // Equal numbers of different types must agree. Adding zero turns -0.0 into 0.0.
  const auto bytes = std::bit_cast<std::array<char, sizeof(double)>>(key.as_double() + 0.0);
  return hash_key(std::string_view{bytes.data(), bytes.size()});
}

bool is_same_key(const Value& stored, std::string_view key) {
  return stored.is_string() && stored.as_string() == key;
}

bool is_same_key(const Value& stored, const Value& key) { return stored == key; }

}  // namespace

detail::Block* Map::allocate(std::size_t capacity) {
  if (capacity <= kLargestScanned) return detail::allocate_block(capacity, capacity * sizeof(Entry));
  const std::size_t index_bytes = slots_for(capacity) * sizeof(std::uint32_t);
  detail::Block* block = detail::allocate_block(capacity, capacity * sizeof(Entry) + index_bytes);
  std::ranges::fill(index_of(block), 0);
  return block;
}

std::span<std::uint32_t> Map::index_of(detail::Block* block) {
  if (block->capacity <= kLargestScanned) return {};
  auto* past_entries = reinterpret_cast<Entry*>(block + 1) + block->capacity;
  return {reinterpret_cast<std::uint32_t*>(past_entries), slots_for(block->capacity)};
}

Map::Map(std::initializer_list<Entry> entries) {
  reserve(entries.size());
  for (const Entry& entry : entries) set(entry.key, entry.value);
}

Map::Map(const Map& other) noexcept : block_{detail::share(other.block_)} {}

void Map::release() const noexcept {
  if (!detail::drop_reference(block_)) return;
  std::destroy_n(entries(), block_->size);
  detail::free_block(block_);
}

template <class Key>
Map::Entry* Map::search(const Key& key) const {
  if (!block_) return nullptr;
  const auto index = index_of(block_);
  if (index.empty()) {
    for (Entry& entry : std::span{entries(), size()}) {
      if (is_same_key(entry.key, key)) return &entry;
    }
    return nullptr;
  }
  const std::size_t mask = index.size() - 1;
  for (std::size_t slot = hash_key(key) & mask; index[slot] != 0; slot = (slot + 1) & mask) {
    Entry& entry = entries()[index[slot] - 1];
    if (is_same_key(entry.key, key)) return &entry;
  }
  return nullptr;
}

const Value* Map::find(std::string_view key) const {
  const Entry* entry = search(key);
  return entry ? &entry->value : nullptr;
}

const Value* Map::search_key(const Value& key) const {
  const Entry* entry = search(key);
  return entry ? &entry->value : nullptr;
}

// Needs a block of its own with room, and a key that it does not hold.
inline void Map::append(Value&& key, Value&& value) {
  new (entries() + block_->size++) Entry{std::move(key), std::move(value)};
  if (block_->capacity > kLargestScanned) index_last_entry();
}

void Map::index_last_entry() {
  const auto index = index_of(block_);
  const std::size_t mask = index.size() - 1;
  std::size_t slot = hash_key(entries()[size() - 1].key) & mask;
  while (index[slot] != 0) slot = (slot + 1) & mask;
  index[slot] = block_->size;
}

// Afterwards the block is this map's alone.
void Map::reserve(std::size_t capacity) {
  if (!block_) {
    if (capacity > 0) block_ = allocate(capacity);
  } else if (capacity > block_->capacity || !detail::is_sole_owner(block_)) {
    move_to(std::max(capacity, size()));
  }
}

void Map::move_to(std::size_t capacity) {
  const bool owned = detail::is_sole_owner(block_);
  Map grown;
  grown.block_ = allocate(capacity);
  for (auto& [key, value] : std::span{entries(), size()}) {
    owned ? grown.append(std::move(key), std::move(value)) : grown.append(Value{key}, Value{value});
  }
  std::swap(block_, grown.block_);
}

void Map::set(Value key, Value value) {
  if (!block_) {
    block_ = allocate(2);
  } else {
    if (!detail::is_sole_owner(block_)) move_to(size() + 1);
    if (const Value* present = find_key(key)) {
      *const_cast<Value*>(present) = std::move(value);
      return;
    }
    if (block_->size == block_->capacity) move_to(std::max<std::size_t>(2, 2 * size()));
  }
  append(std::move(key), std::move(value));
}

void Map::erase(std::string_view key) {
  const Entry* unwanted = search(key);
  if (!unwanted) return;
  Map rest;
  rest.reserve(size() - 1);
  for (const Entry& entry : *this) {
    if (&entry != unwanted) rest.append(Value{entry.key}, Value{entry.value});
  }
  std::swap(block_, rest.block_);
}

}  // namespace ebb
