// The one data type of manifests, JSON, CEL, SQL rows and receipts.
//
// A Value never changes, and copying one costs at most a reference count, so any thread may read or copy
// it. List and Map are its builders: changing one copies its elements first if a Value still shares them.
#pragma once

#include <array>
#include <atomic>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>

namespace ebb {

class Value;
class List;
class Map;

/// An instant, counted from the Unix epoch. `nanos` is in [0, 1e9).
struct Timestamp {
  std::int64_t seconds = 0;
  std::int32_t nanos = 0;
  auto operator<=>(const Timestamp&) const = default;
};

/// A length of time. `nanos` is in [0, 1e9), so -0.25 s is {-1, 750'000'000}.
struct Duration {
  std::int64_t seconds = 0;
  std::int32_t nanos = 0;
  auto operator<=>(const Duration&) const = default;
};

/// Something that travels inside values but is not data, such as a stream. It has no JSON or stored form.
class Object {
 public:
  virtual ~Object() = default;
  /// What messages call it: "stream".
  virtual std::string_view type_name() const = 0;
  virtual bool equals(const Object& other) const { return this == &other; }
};

namespace detail {
/// The start of every heap block that values share. Its elements follow it.
struct alignas(8) Block {
  std::atomic<std::uint32_t> references{1};
  std::uint32_t size = 0;
  std::uint32_t capacity = 0;
};
}  // namespace detail

class Value {
 public:
  enum class Type : std::uint8_t {
    Null,
    Bool,
    Int,
    Uint,
    Double,
    Timestamp,
    Duration,
    String,
    Bytes,
    List,
    Map,
    Object
  };

  Value() = default;
  Value(std::nullptr_t) {}
  template <std::same_as<bool> T>
  Value(T truth) : type_{Type::Bool} {
    store(truth);
  }
  /// Every C++ integer becomes an Int, unless only a Uint can hold it. See also `uint`.
  template <std::integral T>
    requires(!std::same_as<T, bool> && !std::same_as<T, char>)
  Value(T number) : type_{std::in_range<std::int64_t>(number) ? Type::Int : Type::Uint} {
    store(static_cast<std::int64_t>(number));
  }
  Value(double number) : type_{Type::Double} { store(number); }
  Value(Timestamp instant) : type_{Type::Timestamp} { store_time(instant); }
  Value(Duration length) : type_{Type::Duration} { store_time(length); }
  Value(std::string_view text) : Value{Type::String, text} {}
  Value(const std::string& text) : Value{Type::String, text} {}
  Value(const char* text) : Value{Type::String, text} {}
  Value(List list);
  Value(Map map);
  static Value uint(std::uint64_t number);
  static Value bytes(std::string_view bytes) { return {Type::Bytes, bytes}; }
  static Value object(std::shared_ptr<Object> object);

  Value(const Value& other) noexcept {
    copy_bits(other);
    if (is_shared()) block()->references.fetch_add(1, std::memory_order_relaxed);
  }
  Value(Value&& other) noexcept {
    copy_bits(other);
    other.forget();
  }
  Value& operator=(Value other) noexcept {
    if (is_shared()) release();
    copy_bits(other);
    other.forget();
    return *this;
  }
  ~Value() {
    if (is_shared()) release();
  }

  Type type() const { return type_; }
  /// "null", "bool", "int", "uint", "double", "string", "bytes", "list", "map" and so on.
  std::string_view type_name() const;
  bool is_null() const { return type_ == Type::Null; }
  bool is_bool() const { return type_ == Type::Bool; }
  bool is_int() const { return type_ == Type::Int; }
  bool is_uint() const { return type_ == Type::Uint; }
  bool is_double() const { return type_ == Type::Double; }
  bool is_number() const { return is_int() || is_uint() || is_double(); }
  bool is_timestamp() const { return type_ == Type::Timestamp; }
  bool is_duration() const { return type_ == Type::Duration; }
  bool is_string() const { return type_ == Type::String; }
  bool is_bytes() const { return type_ == Type::Bytes; }
  bool is_list() const { return type_ == Type::List; }
  bool is_map() const { return type_ == Type::Map; }
  bool is_object() const { return type_ == Type::Object; }

  // Each of these throws Error ERR_TYPE_MISMATCH for a value of another type. The three numeric ones take
  // any number that the result can hold: as_int() takes 2.0, but not 2.5.
  bool as_bool() const { return expect(Type::Bool).load<bool>(); }
  std::int64_t as_int() const { return is_int() ? load<std::int64_t>() : convert_to_int(); }
  std::uint64_t as_uint() const;
  double as_double() const { return is_double() ? load<double>() : convert_to_double(); }
  Timestamp as_timestamp() const { return expect(Type::Timestamp).load_time<Timestamp>(); }
  Duration as_duration() const { return expect(Type::Duration).load_time<Duration>(); }
  /// Short text is stored in place: the view lasts only as long as this very Value, unmoved.
  std::string_view as_string() const { return expect(Type::String).text(); }
  std::string_view as_bytes() const { return expect(Type::Bytes).text(); }
  const List& as_list() const;
  const Map& as_map() const;
  const std::shared_ptr<Object>& as_object() const;
  /// Moves the map out, so that it can be changed without a copy.
  Map into_map() &&;

  /// The object held, if it is a T; otherwise null.
  template <std::derived_from<Object> T>
  T* object_if() const {
    return is_object() ? dynamic_cast<T*>(as_object().get()) : nullptr;
  }

  /// The member `key` of a map. Null if there is none, or if this is not a map.
  const Value& operator[](std::string_view key) const;

  /// Deep equality. Numbers compare by value across their three types, and maps in any order.
  friend bool operator==(const Value& left, const Value& right);
  /// Writes JSON-like text, for people.
  friend std::ostream& operator<<(std::ostream& out, const Value& value);

 private:
  friend class Map;
  static constexpr std::size_t kInlineCapacity = 14;
  static constexpr std::uint8_t kShared = 0xff;

  Value(Type type, std::string_view text);

  template <class T>
  void store(T item, std::size_t offset = 0) {
    std::memcpy(&storage_[offset], static_cast<const void*>(&item), sizeof(T));
  }
  template <class T>
  T load(std::size_t offset = 0) const {
    T item;
    std::memcpy(static_cast<void*>(&item), &storage_[offset], sizeof(T));
    return item;
  }
  template <class Time>
  void store_time(Time time) {
    store(time.seconds);
    store(time.nanos, sizeof time.seconds);
  }
  template <class Time>
  Time load_time() const {
    return {load<std::int64_t>(), load<std::int32_t>(sizeof(std::int64_t))};
  }

  void copy_bits(const Value& other) {
    std::memcpy(static_cast<void*>(this), static_cast<const void*>(&other), sizeof other);
  }
  void forget() { std::memset(static_cast<void*>(this), 0, sizeof *this); }
  bool has_same_bits(const Value& other) const {
    using Bits = std::array<std::uint64_t, 2>;
    Bits mine;
    Bits theirs;
    std::memcpy(mine.data(), static_cast<const void*>(this), sizeof mine);
    std::memcpy(theirs.data(), static_cast<const void*>(&other), sizeof theirs);
    return mine[0] == theirs[0] && mine[1] == theirs[1];
  }
  bool is_shared() const { return inline_size_ == kShared; }
  detail::Block* block() const { return load<detail::Block*>(); }
  std::string_view text() const {
    if (!is_shared()) return {storage_.data(), inline_size_};
    return {reinterpret_cast<const char*>(block() + 1), block()->size};
  }
  const Value& expect(Type type) const {
    if (type_ != type) throw_mismatch(type);
    return *this;
  }
  [[noreturn]] void throw_mismatch(Type expected) const;
  std::int64_t convert_to_int() const;
  double convert_to_double() const;
  void release() noexcept;

  // Unused bytes are zero, so two short strings are equal exactly when their 16 bytes are.
  alignas(8) std::array<char, kInlineCapacity> storage_{};
  std::uint8_t inline_size_ = 0;  // or kShared, when storage_ points to a Block
  Type type_ = Type::Null;
};

/// A sequence of values: `List{1, "two"}`.
class List {
 public:
  using value_type = Value;
  using const_iterator = const Value*;

  List() = default;
  List(std::initializer_list<Value> items);
  List(const List& other) noexcept;
  List(List&& other) noexcept : block_{std::exchange(other.block_, nullptr)} {}
  List& operator=(List other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~List();

  std::size_t size() const { return block_ ? block_->size : 0; }
  bool empty() const { return size() == 0; }
  const Value* begin() const { return block_ ? items() : nullptr; }
  const Value* end() const { return begin() + size(); }
  /// `index` must be below size().
  const Value& operator[](std::size_t index) const { return items()[index]; }

  void reserve(std::size_t capacity);
  void push_back(Value item);
  void set(std::size_t index, Value item);

 private:
  friend class Value;
  Value* items() const { return reinterpret_cast<Value*>(block_ + 1); }
  detail::Block* block_ = nullptr;
};

/// Keys and their values, in insertion order: `Map{{"id", 7}, {"name", "Ada"}}`. Keys are usually strings;
/// CEL also uses ints, uints and bools. Look-up takes constant time.
class Map {
 public:
  struct Entry {
    Value key;
    Value value;
  };
  using value_type = Entry;
  using const_iterator = const Entry*;

  Map() = default;
  Map(std::initializer_list<Entry> entries);
  Map(const Map& other) noexcept;
  Map(Map&& other) noexcept : block_{std::exchange(other.block_, nullptr)} {}
  Map& operator=(Map other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Map();

  std::size_t size() const { return block_ ? block_->size : 0; }
  bool empty() const { return size() == 0; }
  const Entry* begin() const { return block_ ? entries() : nullptr; }
  const Entry* end() const { return begin() + size(); }

  /// Null if absent.
  const Value* find(std::string_view key) const;
  /// The same for a key of any type. The faster of the two, when the key is made once.
  const Value* find_key(const Value& key) const;
  bool contains(std::string_view key) const { return find(key) != nullptr; }

  void reserve(std::size_t capacity);
  /// Adds the entry at the end, or replaces the value of an equal key where it stands.
  void set(Value key, Value value);
  /// Takes time in proportion to the size.
  void erase(std::string_view key);

 private:
  friend class Value;
  Entry* entries() const { return reinterpret_cast<Entry*>(block_ + 1); }
  template <class Key>
  Entry* search(const Key& key) const;
  void append(Entry entry);
  detail::Block* block_ = nullptr;
};

inline Value::Value(List list) : inline_size_{list.block_ ? kShared : std::uint8_t{0}}, type_{Type::List} {
  new (storage_.data()) List(std::move(list));
}
inline Value::Value(Map map) : inline_size_{map.block_ ? kShared : std::uint8_t{0}}, type_{Type::Map} {
  new (storage_.data()) Map(std::move(map));
}
inline const List& Value::as_list() const {
  return *std::launder(reinterpret_cast<const List*>(expect(Type::List).storage_.data()));
}
inline const Map& Value::as_map() const {
  return *std::launder(reinterpret_cast<const Map*>(expect(Type::Map).storage_.data()));
}

inline Map Value::into_map() && {
  Map map = std::move(const_cast<Map&>(as_map()));
  forget();
  return map;
}

/// Reads JSON text. Integers stay exact. Throws Error ERR_INVALID_JSON, also past 128 levels of nesting.
Value parse_json(std::string_view text);

/// Writes JSON text, on one line unless `indent` is given. Bytes become base64, times become text, NaN and
/// the infinities become null, and invalid UTF-8 becomes U+FFFD. Throws ERR_NOT_SERIALIZABLE for an Object.
std::string to_json(const Value& value, int indent = 0);

}  // namespace ebb
