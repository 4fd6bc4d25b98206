// Equality and order, as CEL defines them.
#pragma once

#include <compare>
#include <optional>

#include "cel/budget.hpp"
#include "ebb/value.hpp"

namespace ebb::cel {

/// Values of different types are unequal, except numbers.
bool equal(const Value& left, const Value& right, Budget& budget);

/// Empty if the two types have no order. An integer is compared with a double as a double.
std::optional<std::partial_ordering> compare(const Value& left, const Value& right, Budget& budget);

}  // namespace ebb::cel
