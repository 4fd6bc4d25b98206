// A set of CEL types: what a parameter accepts, or what an expression may yield.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ebb/value.hpp"

namespace ebb::cel {

using TypeSet = std::uint32_t;

constexpr TypeSet only(Value::Type type) { return 1U << static_cast<unsigned>(type); }

inline constexpr TypeSet kNull = only(Value::Type::Null);
inline constexpr TypeSet kBool = only(Value::Type::Bool);
inline constexpr TypeSet kInt = only(Value::Type::Int);
inline constexpr TypeSet kUint = only(Value::Type::Uint);
inline constexpr TypeSet kDouble = only(Value::Type::Double);
inline constexpr TypeSet kTimestamp = only(Value::Type::Timestamp);
inline constexpr TypeSet kDuration = only(Value::Type::Duration);
inline constexpr TypeSet kString = only(Value::Type::String);
inline constexpr TypeSet kBytes = only(Value::Type::Bytes);
inline constexpr TypeSet kList = only(Value::Type::List);
inline constexpr TypeSet kMap = only(Value::Type::Map);
// A Value's own type does not tell these three apart. No parameter asks for just one of them.
inline constexpr TypeSet kStream = only(Value::Type::Object);
inline constexpr TypeSet kOptional = kStream << 1U;
inline constexpr TypeSet kType = kStream << 2U;

inline constexpr TypeSet kNumber = kInt | kUint | kDouble;
inline constexpr TypeSet kDyn = (kType << 1U) - 1;

/// Reads "int", "number", "dyn" or "string|bytes". Empty for an unknown name.
TypeSet parse_type_set(std::string_view names);
/// The reverse.
std::string describe(TypeSet types);

}  // namespace ebb::cel
