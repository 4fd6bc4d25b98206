// What is known of a value before it exists: a JSON Schema reduced to what expressions can tell apart.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cel/type_set.hpp"
#include "ebb/value.hpp"

namespace ebb::cel {

/// As made, it says nothing.
struct Type {
  TypeSet kinds = kDyn;
  /// Tells apart values of one kind, such as "Telo.TcpPort" and "Telo.UdpPort".
  std::string brand{};
  /// Reading a member needs a test for null first.
  bool nullable = false;

  std::map<std::string, const Type*, std::less<>> fields{};
  std::vector<std::string> required{};
  /// Reading any other field is an error.
  bool closed = false;
  /// Ebb itself guarantees the kinds of the fields. Those that a schema merely declares refuse no operation.
  bool vouches_for_fields = false;
  /// Of a list or a stream. May be null.
  const Type* element = nullptr;

  /// Null if it is not declared.
  const Type* field(std::string_view name) const;
};

inline const Type kUnknownType;

/// Owns types, which may refer to each other in cycles.
class Types {
 public:
  enum class Reading : std::uint8_t {
    /// As Telo reads a context: listing `properties` closes a map, and admitting null makes it nullable.
    Strict,
    /// Only `additionalProperties: false` closes a map. What a `$ref` leads to is always read so.
    Lenient
  };

  Type& add(Type type = {}) { return types_.emplace_back(std::move(type)); }
  /// `schema` must be self-contained. What cannot be told from it is left unknown.
  const Type& from_schema(const Value& schema, Reading reading = Reading::Strict);

 private:
  std::deque<Type> types_;
};

/// Why no value of `produced` can be one of `wanted`. Empty if some may be.
std::optional<std::string> find_conflict(const Type& produced, const Type& wanted);

}  // namespace ebb::cel
