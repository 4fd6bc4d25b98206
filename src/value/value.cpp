#include "ebb/value.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>

#include <fmt/core.h>

#include "ebb/error.hpp"
#include "value/block.hpp"
#include "value/text.hpp"

namespace ebb {
namespace {

using SharedObject = std::shared_ptr<Object>;

constexpr double kTwoTo63 = 0x1p63;
constexpr double kTwoTo64 = 0x1p64;

constexpr std::array<std::string_view, 12> kTypeNames{"null",   "bool",      "int",      "uint",
                                                      "double", "timestamp", "duration", "string",
                                                      "bytes",  "list",      "map",      "object"};

bool is_whole_within(double number, double low, double high) {
  return number >= low && number < high && std::trunc(number) == number;
}

bool fits_int(const Value& number) {
  if (number.is_double()) return is_whole_within(number.as_double(), -kTwoTo63, kTwoTo63);
  return number.is_int() || std::in_range<std::int64_t>(number.as_uint());
}

bool fits_uint(const Value& number) {
  if (number.is_double()) return is_whole_within(number.as_double(), 0, kTwoTo64);
  return number.is_uint() || number.as_int() >= 0;
}

bool equal_numbers(const Value& left, const Value& right) {
  if (left.is_double() && right.is_double()) return left.as_double() == right.as_double();
  if (fits_int(left) && fits_int(right)) return left.as_int() == right.as_int();
  return fits_uint(left) && fits_uint(right) && left.as_uint() == right.as_uint();
}

bool equal_maps(const Map& left, const Map& right) {
  return left.size() == right.size() && std::ranges::all_of(left, [&](const Map::Entry& entry) {
           const Value* other = right.find_key(entry.key);
           return other && *other == entry.value;
         });
}

[[noreturn]] void throw_out_of_range(const Value& number, std::string_view wanted) {
  throw Error{"ERR_TYPE_MISMATCH", fmt::format("expected {}, but found {}", wanted, to_text(number))};
}

}  // namespace

Value::Value(Type type, std::string_view text) {
  if (text.size() <= kInlineCapacity) {
    std::array<std::uint64_t, 2> words{};
    std::ranges::copy(text, reinterpret_cast<char*>(words.data()));
    *this = {type, words[0], words[1] | std::uint64_t{text.size()} << kSizeShift};
    return;
  }
  detail::Block* heap = detail::allocate_block(text.size(), text.size());
  heap->size = heap->capacity;
  std::ranges::copy(text, reinterpret_cast<char*>(heap + 1));
  *this = {type, heap};
}

Value Value::object(std::shared_ptr<Object> object) {
  detail::Block* heap = detail::allocate_block(1, sizeof(SharedObject));
  new (heap + 1) SharedObject{std::move(object)};
  return {Type::Object, heap};
}

void Value::release() noexcept {
  if (is_map()) return as_map().release();
  if (is_list()) return as_list().release();
  if (!detail::drop_reference(block())) return;
  if (is_object()) as_object().~SharedObject();
  detail::free_block(block());
}

std::string_view Value::type_name() const {
  return is_object() ? as_object()->type_name() : kTypeNames[static_cast<std::size_t>(type())];
}

const std::shared_ptr<Object>& Value::as_object() const {
  return *reinterpret_cast<const SharedObject*>(expect(Type::Object).block() + 1);
}

std::uint64_t Value::as_uint() const {
  if (is_uint()) return head_;
  if (!is_number()) throw_mismatch(Type::Uint);
  if (!fits_uint(*this)) throw_out_of_range(*this, "a whole number of 0 or more");
  return is_int() ? head_ : static_cast<std::uint64_t>(as_double());
}

std::int64_t Value::convert_to_int() const {
  if (!is_number()) throw_mismatch(Type::Int);
  if (!fits_int(*this)) throw_out_of_range(*this, "a whole number that fits 64 bits");
  return is_uint() ? static_cast<std::int64_t>(head_) : static_cast<std::int64_t>(as_double());
}

double Value::convert_to_double() const {
  if (!is_number()) throw_mismatch(Type::Double);
  return is_int() ? static_cast<double>(static_cast<std::int64_t>(head_)) : static_cast<double>(head_);
}

void Value::throw_mismatch(Type expected) const {
  throw Error{"ERR_TYPE_MISMATCH", fmt::format("expected {}, but found {}",
                                               kTypeNames[static_cast<std::size_t>(expected)], type_name())};
}

const Value& Value::operator[](std::string_view key) const {
  static const Value absent;
  const Value* member = is_map() ? as_map().find(key) : nullptr;
  return member ? *member : absent;
}

bool operator==(const Value& left, const Value& right) {
  if (left.is_number() && right.is_number()) return equal_numbers(left, right);
  if (left.type() != right.type()) return false;
  switch (left.type()) {
    case Value::Type::String:
    case Value::Type::Bytes:
      return left.text() == right.text();
    case Value::Type::List:
      return std::ranges::equal(left.as_list(), right.as_list());
    case Value::Type::Map:
      return equal_maps(left.as_map(), right.as_map());
    case Value::Type::Object:
      return left.as_object()->equals(*right.as_object());
    case Value::Type::Null:
      return true;
    default:
      return left.has_same_bits(right);
  }
}

std::ostream& operator<<(std::ostream& out, const Value& value) {
  return out << (value.is_string() ? to_json(value) : to_text(value));
}

}  // namespace ebb
