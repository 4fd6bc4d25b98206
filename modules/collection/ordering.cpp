#include "modules/collection/ordering.hpp"

#include <algorithm>
#include <vector>

#include "ebb/context.hpp"
#include "modules/collection/key.hpp"

namespace ebb::modules::collection {
namespace {

struct KeyedItem {
  std::vector<Key> keys;
  std::size_t index;
};

bool comes_before(const KeyedItem& left, const KeyedItem& right, const std::vector<bool>& descending) {
  for (std::size_t term = 0; term < descending.size(); ++term) {
    const std::weak_ordering order = left.keys[term] <=> right.keys[term];
    if (std::is_neq(order)) return descending[term] ? std::is_gt(order) : std::is_lt(order);
  }
  return left.index < right.index;
}

}  // namespace

List sorted(const List& items, const OrderOf& order_of) {
  std::vector<bool> descending;
  std::vector<KeyedItem> keyed;
  keyed.reserve(items.size());
  for (std::size_t index = 0; index < items.size(); ++index) {
    InvokeContext::current().cancellation().throw_if_cancelled();
    const Value order = order_of(items[index], index);
    std::vector<Key> keys;
    for (const Value& term : order.as_list()) {
      keys.emplace_back(term["by"]);
      if (index == 0) descending.push_back(!term["descending"].is_null() && term["descending"].as_bool());
    }
    keys.resize(descending.size(), Key{nullptr});
    keyed.push_back({std::move(keys), index});
  }
  std::ranges::sort(keyed, [&](const KeyedItem& left, const KeyedItem& right) {
    return comes_before(left, right, descending);
  });

  List result;
  result.reserve(keyed.size());
  for (const KeyedItem& each : keyed) result.push_back(items[each.index]);
  return result;
}

}  // namespace ebb::modules::collection
