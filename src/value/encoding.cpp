#include "value/encoding.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include <fmt/format.h>

#include "ebb/error.hpp"

namespace ebb {
namespace {

enum class StoredTag : std::uint8_t {
  Null = 0,
  False = 1,
  True = 2,
  Int = 3,
  Uint = 4,
  Double = 5,
  Timestamp = 6,
  Duration = 7,
  String = 8,
  Bytes = 9,
  List = 10,
  Map = 11
};

constexpr std::uint8_t kVarintContinues = 0x80;
constexpr std::uint8_t kVarintDigit = 0x7f;

class ValueEncoder {
 public:
  explicit ValueEncoder(std::size_t max_bytes) : max_bytes_{max_bytes} {}

  std::string encode(const Value& value) && {
    put_value(value, 0);
    return std::move(out_);
  }

 private:
  void put_value(const Value& value, int depth) {
    put_tagged(value, depth);
    expect_room(0);
  }

  void put_tagged(const Value& value, int depth) {
    switch (value.type()) {
      case Value::Type::Null:
        return put_tag(StoredTag::Null);
      case Value::Type::Bool:
        return put_tag(value.as_bool() ? StoredTag::True : StoredTag::False);
      case Value::Type::Int:
        put_tag(StoredTag::Int);
        return put_signed(value.as_int());
      case Value::Type::Uint:
        put_tag(StoredTag::Uint);
        return put_varint(value.as_uint());
      case Value::Type::Double:
        return put_double(value.as_double());
      case Value::Type::Timestamp:
        return put_time(StoredTag::Timestamp, value.as_timestamp());
      case Value::Type::Duration:
        return put_time(StoredTag::Duration, value.as_duration());
      case Value::Type::String:
        return put_text(StoredTag::String, value.as_string());
      case Value::Type::Bytes:
        return put_text(StoredTag::Bytes, value.as_bytes());
      case Value::Type::List:
        open(StoredTag::List, value.as_list().size(), depth);
        for (const Value& item : value.as_list()) put_value(item, depth + 1);
        return;
      case Value::Type::Map:
        open(StoredTag::Map, value.as_map().size(), depth);
        for (const auto& [key, member] : value.as_map()) {
          put_value(key, depth + 1);
          put_value(member, depth + 1);
        }
        return;
      case Value::Type::Object:
        refuse(fmt::format("it holds a {}, which is not data", value.type_name()));
    }
  }

  void put_tag(StoredTag tag) { out_.push_back(static_cast<char>(tag)); }

  void put_varint(std::uint64_t number) {
    for (; number > kVarintDigit; number >>= 7) out_.push_back(static_cast<char>(number | kVarintContinues));
    out_.push_back(static_cast<char>(number));
  }

  /// Zigzag: 0, -1, 1, -2 become 0, 1, 2, 3.
  void put_signed(std::int64_t number) {
    put_varint((static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63));
  }

  void put_double(double number) {
    put_tag(StoredTag::Double);
    const auto bits = std::bit_cast<std::uint64_t>(number);
    for (int shift = 0; shift < 64; shift += 8) out_.push_back(static_cast<char>(bits >> shift));
  }

  template <class Time>
  void put_time(StoredTag tag, Time time) {
    put_tag(tag);
    put_signed(time.seconds);
    put_varint(static_cast<std::uint64_t>(time.nanos));
  }

  void put_text(StoredTag tag, std::string_view text) {
    put_tag(tag);
    put_varint(text.size());
    expect_room(text.size());
    out_.append(text);
  }

  void open(StoredTag tag, std::size_t count, int depth) {
    if (depth == kMaxEncodedDepth) refuse(fmt::format("it nests more than {} levels deep", kMaxEncodedDepth));
    put_tag(tag);
    put_varint(count);
  }

  void expect_room(std::size_t more) const {
    if (out_.size() + more > max_bytes_) refuse(fmt::format("it takes more than {} bytes", max_bytes_));
  }

  [[noreturn]] static void refuse(std::string_view why) {
    throw Error{"ERR_NOT_SERIALIZABLE", fmt::format("The value cannot be stored: {}.", why)};
  }

  std::size_t max_bytes_;
  std::string out_;
};

class ValueDecoder {
 public:
  explicit ValueDecoder(std::string_view bytes) : bytes_{bytes} {}

  Value decode() && {
    Value value = take_value(0);
    if (position_ != bytes_.size()) refuse("more follows its end");
    return value;
  }

 private:
  // A damaged count must not reserve memory that the bytes could never fill.
  static constexpr std::uint64_t kMostReserved = 256;

  Value take_value(int depth) {
    switch (static_cast<StoredTag>(take_byte())) {
      case StoredTag::Null:
        return nullptr;
      case StoredTag::False:
        return false;
      case StoredTag::True:
        return true;
      case StoredTag::Int:
        return take_signed();
      case StoredTag::Uint:
        return Value::uint(take_varint());
      case StoredTag::Double:
        return take_double();
      case StoredTag::Timestamp:
        return take_time<Timestamp>();
      case StoredTag::Duration:
        return take_time<Duration>();
      case StoredTag::String:
        return take_bytes(take_varint());
      case StoredTag::Bytes:
        return Value::bytes(take_bytes(take_varint()));
      case StoredTag::List:
        return take_list(depth);
      case StoredTag::Map:
        return take_map(depth);
    }
    refuse("a type is unknown");
  }

  std::string_view take_bytes(std::uint64_t count) {
    if (count > bytes_.size() - position_) refuse("it ends too soon");
    position_ += count;
    return bytes_.substr(position_ - count, count);
  }

  std::uint8_t take_byte() { return static_cast<std::uint8_t>(take_bytes(1).front()); }

  std::uint64_t take_varint() {
    std::uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      const std::uint8_t byte = take_byte();
      if (shift == 63 && byte > 1) refuse("a number has more than 64 bits");
      number |= static_cast<std::uint64_t>(byte & kVarintDigit) << shift;
      if (!(byte & kVarintContinues)) return number;
    }
  }

  std::int64_t take_signed() {
    const std::uint64_t zigzag = take_varint();
    return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  }

  double take_double() {
    std::uint64_t bits = 0;
    for (int shift = 0; shift < 64; shift += 8) bits |= std::uint64_t{take_byte()} << shift;
    return std::bit_cast<double>(bits);
  }

  template <class Time>
  Time take_time() {
    const std::int64_t seconds = take_signed();
    const std::uint64_t nanos = take_varint();
    if (nanos >= 1'000'000'000) refuse("a time has a whole second among its nanoseconds");
    return {seconds, static_cast<std::int32_t>(nanos)};
  }

  std::uint64_t take_count(int depth) {
    if (depth == kMaxEncodedDepth) refuse("it nests too deeply");
    return take_varint();
  }

  List take_list(int depth) {
    const std::uint64_t count = take_count(depth);
    List list;
    list.reserve(std::min(count, kMostReserved));
    while (list.size() < count) list.push_back(take_value(depth + 1));
    return list;
  }

  Map take_map(int depth) {
    const std::uint64_t count = take_count(depth);
    Map map;
    map.reserve(std::min(count, kMostReserved));
    for (std::uint64_t taken = 1; taken <= count; ++taken) {
      Value key = take_value(depth + 1);
      map.set(std::move(key), take_value(depth + 1));
      if (map.size() != taken) refuse("a map repeats a key");
    }
    return map;
  }

  [[noreturn]] void refuse(std::string_view why) const {
    throw Error{"ERR_CORRUPT_VALUE",
                fmt::format("A stored value is damaged at byte {}: {}.", position_, why)};
  }

  std::string_view bytes_;
  std::size_t position_ = 0;
};

}  // namespace

std::string encode_value(const Value& value, std::size_t max_bytes) {
  return ValueEncoder{max_bytes}.encode(value);
}

Value decode_value(std::string_view bytes) { return ValueDecoder{bytes}.decode(); }

}  // namespace ebb
