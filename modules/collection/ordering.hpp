// Sorting by a list of `{by, descending}`, as Sort and GroupBy are given one.
#pragma once

#include <functional>

#include "ebb/value.hpp"

namespace ebb::modules::collection {

/// Gives that list for one item. It is asked once for each, and the first item's `descending` counts for all.
using OrderOf = std::function<Value(const Value& item, std::size_t index)>;

/// Items that tie keep their order.
List sorted(const List& items, const OrderOf& order_of);

}  // namespace ebb::modules::collection
