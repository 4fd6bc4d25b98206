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

/// Tags that hold a small number themselves: an int, or the size of a string, list or map.
struct ShortTags {
  std::uint8_t first;
  std::uint8_t count;
  StoredTag otherwise;

  bool has(std::uint8_t tag) const { return tag >= first && tag - first < count; }
};

constexpr ShortTags kShortInts{64, 64, StoredTag::Int};
constexpr ShortTags kShortStrings{128, 64, StoredTag::String};
constexpr ShortTags kShortLists{192, 32, StoredTag::List};
constexpr ShortTags kShortMaps{224, 32, StoredTag::Map};

inline void put_tag(fmt::memory_buffer& out, StoredTag tag) { out.push_back(static_cast<char>(tag)); }

void put_varint(fmt::memory_buffer& out, std::uint64_t number) {
  for (; number > kVarintDigit; number >>= 7) out.push_back(static_cast<char>(number | kVarintContinues));
  out.push_back(static_cast<char>(number));
}

inline void put_counted(fmt::memory_buffer& out, const ShortTags& tags, std::uint64_t number) {
  if (number < tags.count) return out.push_back(static_cast<char>(tags.first + number));
  put_tag(out, tags.otherwise);
  put_varint(out, number);
}

/// 0, -1, 1, -2 become 0, 1, 2, 3.
std::uint64_t zigzag(std::int64_t number) {
  return (static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63);
}

std::int64_t from_zigzag(std::uint64_t bits) {
  return static_cast<std::int64_t>((bits >> 1) ^ (0 - (bits & 1)));
}

void put_double(fmt::memory_buffer& out, double number) {
  put_tag(out, StoredTag::Double);
  const auto bits = std::bit_cast<std::uint64_t>(number);
  for (int shift = 0; shift < 64; shift += 8) out.push_back(static_cast<char>(bits >> shift));
}

template <class Time>
void put_time(fmt::memory_buffer& out, StoredTag tag, Time time) {
  put_tag(out, tag);
  put_varint(out, zigzag(time.seconds));
  put_varint(out, static_cast<std::uint64_t>(time.nanos));
}

template <class Detail>
[[noreturn, gnu::cold]] void refuse_to_store(fmt::format_string<Detail&> why, Detail detail) {
  throw Error{"ERR_NOT_SERIALIZABLE",
              fmt::format("The value cannot be stored: {}.", fmt::format(why, detail))};
}

void expect_room_to_nest(int depth) {
  if (depth == kMaxEncodedDepth) refuse_to_store("it nests more than {} levels deep", kMaxEncodedDepth);
}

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
    const std::uint8_t tag = take_byte();
    if (kShortInts.has(tag)) return from_zigzag(tag - kShortInts.first);
    if (kShortStrings.has(tag)) return take_bytes(tag - kShortStrings.first);
    if (kShortLists.has(tag)) return take_list(tag - kShortLists.first, depth);
    if (kShortMaps.has(tag)) return take_map(tag - kShortMaps.first, depth);
    switch (static_cast<StoredTag>(tag)) {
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
        return take_list(take_varint(), depth);
      case StoredTag::Map:
        return take_map(take_varint(), depth);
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

  std::int64_t take_signed() { return from_zigzag(take_varint()); }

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

  List take_list(std::uint64_t count, int depth) {
    if (depth == kMaxEncodedDepth) refuse("it nests too deeply");
    List list;
    list.reserve(std::min(count, kMostReserved));
    while (list.size() < count) list.push_back(take_value(depth + 1));
    return list;
  }

  Map take_map(std::uint64_t count, int depth) {
    if (depth == kMaxEncodedDepth) refuse("it nests too deeply");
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

void ValueEncoder::put_null() { put_tag(out_, StoredTag::Null); }

void ValueEncoder::put_bool(bool truth) { put_tag(out_, truth ? StoredTag::True : StoredTag::False); }

void ValueEncoder::put_int(std::int64_t number) { put_counted(out_, kShortInts, zigzag(number)); }

void ValueEncoder::put_string(std::string_view text) {
  put_counted(out_, kShortStrings, text.size());
  put_bytes(text);
}

void ValueEncoder::open_list(std::size_t count) { put_counted(out_, kShortLists, count); }

void ValueEncoder::put_value(const Value& value, int depth) {
  put_tagged(value, depth);
  expect_room(0);
}

void ValueEncoder::put_tagged(const Value& value, int depth) {
  switch (value.type()) {
    case Value::Type::Null:
      return put_tag(out_, StoredTag::Null);
    case Value::Type::Bool:
      return put_tag(out_, value.as_bool() ? StoredTag::True : StoredTag::False);
    case Value::Type::Int:
      return put_int(value.as_int());
    case Value::Type::Uint:
      put_tag(out_, StoredTag::Uint);
      return put_varint(out_, value.as_uint());
    case Value::Type::Double:
      return put_double(out_, value.as_double());
    case Value::Type::Timestamp:
      return put_time(out_, StoredTag::Timestamp, value.as_timestamp());
    case Value::Type::Duration:
      return put_time(out_, StoredTag::Duration, value.as_duration());
    case Value::Type::String:
      return put_string(value.as_string());
    case Value::Type::Bytes:
      put_tag(out_, StoredTag::Bytes);
      put_varint(out_, value.as_bytes().size());
      return put_bytes(value.as_bytes());
    case Value::Type::List:
      expect_room_to_nest(depth);
      open_list(value.as_list().size());
      for (const Value& item : value.as_list()) put_value(item, depth + 1);
      return;
    case Value::Type::Map:
      return put_map(value.as_map(), depth);
    case Value::Type::Object:
      refuse_to_store("it holds a {}, which is not data", value.type_name());
  }
}

void ValueEncoder::put_map(const Map& map, int depth) {
  expect_room_to_nest(depth);
  put_counted(out_, kShortMaps, map.size());
  for (const auto& [key, member] : map) {
    put_value(key, depth + 1);
    put_value(member, depth + 1);
  }
}

void ValueEncoder::put_bytes(std::string_view bytes) {
  expect_room(bytes.size());
  const std::size_t at = out_.size();
  out_.resize(at + bytes.size());
  std::ranges::copy(bytes, out_.data() + at);
}

void ValueEncoder::expect_room(std::size_t more) const {
  if (out_.size() + more > max_bytes_) refuse_to_store("it takes more than {} bytes", max_bytes_);
}

std::string encode_value(const Value& value, std::size_t max_bytes) {
  ValueEncoder encoder{max_bytes};
  encoder.put(value);
  return std::string{encoder.bytes()};
}

Value decode_value(std::string_view bytes) { return ValueDecoder{bytes}.decode(); }

}  // namespace ebb
