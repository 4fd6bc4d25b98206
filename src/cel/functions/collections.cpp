// Lists, maps, nulls and making optionals.
#include <algorithm>
#include <cmath>

#include "cel/comparison.hpp"
#include "cel/functions.hpp"
#include "cel/interpolation.hpp"
#include "cel/objects.hpp"
#include "cel/utf8.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

List list_with_room(std::size_t size, Call& call) {
  call.budget.build_elements(size);
  List list;
  list.reserve(size);
  return list;
}

std::size_t length_of(const Value& value) {
  if (value.is_string()) return count_code_points(value.as_string());
  if (value.is_bytes()) return value.as_bytes().size();
  return value.is_list() ? value.as_list().size() : value.as_map().size();
}

Value size_of(Call& call) { return length_of(call[0]); }

template <Value Map::Entry::* Part>
Value parts_of_map(Call& call) {
  List parts = list_with_room(call[0].as_map().size(), call);
  for (const auto& entry : call[0].as_map()) parts.push_back(entry.*Part);
  return parts;
}

/// Spells every element, as join(list, separator) does.
std::string spell_element(const Value& element) {
  std::string text = element.is_null() ? "null" : "";
  append_interpolated(text, element);
  return text;
}

Value join_any(Call& call) {
  const std::string_view separator = call.size() > 1 ? call.text(1) : "";
  call.budget.expand(call[0]);
  call.budget.build(call.list(0).size(), separator.size());
  std::string joined;
  for (const Value& element : call.list(0)) {
    if (&element != call.list(0).begin()) joined += separator;
    joined += spell_element(element);
  }
  return joined;
}

Value join_strings(Call& call) {
  if (std::ranges::all_of(call.list(0), &Value::is_string)) return join_any(call);
  return call.fail("every element must be a string; join(list, separator) takes any");
}

/// Equal scalars give equal keys. Lists and maps give keys that no scalar can.
Value identity_key(const Value& element) {
  if (element.is_string() || element.is_bool() || element.is_int() || element.is_uint()) return element;
  if (element.is_double() && !std::isnan(element.as_double())) return element;
  return Value::bytes(std::string{element.type_name()} + to_text(element));
}

Value distinct_elements(Call& call) {
  call.budget.expand(call[0]);
  Map seen;
  List kept;
  for (const Value& element : call.list(0)) {
    const std::size_t known = seen.size();
    if (!element.is_object()) seen.set(identity_key(element), nullptr);
    if (element.is_object() || seen.size() > known) kept.push_back(element);
  }
  return kept;
}

Value reversed_list(Call& call) {
  const List& list = call.list(0);
  List reversed = list_with_room(list.size(), call);
  for (std::size_t i = list.size(); i > 0; --i) reversed.push_back(list[i - 1]);
  return reversed;
}

Value flatten_once(Call& call) {
  call.budget.spend(call.list(0).size());
  std::size_t size = 0;
  for (const Value& element : call.list(0)) size += element.is_list() ? element.as_list().size() : 1;
  List flat = list_with_room(size, call);
  for (const Value& element : call.list(0)) {
    if (!element.is_list()) {
      flat.push_back(element);
      continue;
    }
    for (const Value& inner : element.as_list()) flat.push_back(inner);
  }
  return flat;
}

Value sorted_list(Call& call) {
  const List& list = call.list(0);
  call.budget.expand(call[0]);
  const bool ordered = std::ranges::all_of(list, [&](const Value& element) {
    const auto order = compare(element, list[0], call.budget);
    return order && *order != std::partial_ordering::unordered;
  });
  // Elements with no order among them sort by their text.
  std::vector<std::pair<Value, const Value*>> keyed;
  keyed.reserve(list.size());
  // Large integers among doubles are not ordered transitively, unless all are compared as doubles.
  const bool as_doubles = ordered && std::ranges::any_of(list, &Value::is_double);
  for (const Value& element : list) {
    const Value key = as_doubles ? Value{element.as_double()} : element;
    keyed.emplace_back(ordered ? key : spell_element(element), &element);
  }
  std::ranges::sort(keyed, [&](const auto& left, const auto& right) {
    call.budget.spend(1);
    const auto order = *compare(left.first, right.first, call.budget);
    return std::is_eq(order) ? left.second < right.second : std::is_lt(order);
  });
  List sorted = list_with_room(list.size(), call);
  for (const auto& entry : keyed) sorted.push_back(*entry.second);
  return sorted;
}

Value integers_below(Call& call) {
  const std::int64_t count = std::max<std::int64_t>(call[0].as_int(), 0);
  List integers = list_with_room(count, call);
  for (std::int64_t i = 0; i < count; ++i) integers.push_back(i);
  return integers;
}

Value enumerated(Call& call) {
  call.budget.build(call.list(0).size(), 3 * sizeof(Map::Entry));
  List pairs = list_with_room(call.list(0).size(), call);
  for (const Value& element : call.list(0)) pairs.push_back(Map{{"index", pairs.size()}, {"value", element}});
  return pairs;
}

Value slice_of(Call& call) {
  const auto length = static_cast<std::int64_t>(length_of(call[0]));
  const auto position = [&](const Value& index) {
    return std::clamp<std::int64_t>(index.as_int() < 0 ? length + index.as_int() : index.as_int(), 0, length);
  };
  const std::size_t start = position(call[1]);
  const std::size_t count = std::max<std::size_t>(position(call[2]), start) - start;
  if (call[0].is_bytes()) return Value::bytes(call[0].as_bytes().substr(start, count));
  if (call[0].is_string()) {
    const std::string_view rest =
        call.text(0).substr(std::min(byte_offset(call.text(0), start), call.text(0).size()));
    return rest.substr(0, byte_offset(rest, count));
  }
  List part = list_with_room(count, call);
  for (std::size_t i = 0; i < count; ++i) part.push_back(call.list(0)[start + i]);
  return part;
}

Value first_not_null(Call& call) {
  call.budget.spend(call.list(0).size());
  const Value* found = std::ranges::find_if_not(call.list(0), &Value::is_null);
  return found == call.list(0).end() ? Value{} : *found;
}

bool is_zero_value(const Value& value) {
  if (value.is_number()) return value.as_double() == 0;
  if (value.is_bool()) return !value.as_bool();
  if (value.is_duration()) return value.as_duration() == Duration{};
  if (value.is_timestamp() || value.is_object()) return false;
  return value.is_null() || length_of(value) == 0;
}

}  // namespace

std::vector<Function> collection_functions() {
  return {
      {"size(string|bytes|list|map): int", size_of},
      {"string|bytes|list|map.size(): int", size_of},
      {"keys(map): list", parts_of_map<&Map::Entry::key>},
      {"values(map): list", parts_of_map<&Map::Entry::value>},
      {"join(list, string): string", join_any},
      {"list.join(string?): string", join_strings},
      {"distinct(list): list", distinct_elements},
      {"reverse(list): list", reversed_list},
      {"flatten(list): list", flatten_once},
      {"sort(list): list", sorted_list},
      {"range(int): list", integers_below},
      {"enumerate(list): list", enumerated},
      {"slice(string|bytes|list, int, int): string|bytes|list", slice_of},
      {"default(dyn, dyn): dyn", [](Call& call) { return call[0].is_null() ? call[1] : call[0]; }},
      {"coalesce(list): dyn", first_not_null},
      {"optional.of(dyn): optional", [](Call& call) { return Optional::of(call[0]); }},
      {"optional.none(): optional", [](Call&) { return Optional::none(); }},
      {"optional.ofNonZeroValue(dyn): optional",
       [](Call& call) { return is_zero_value(call[0]) ? Optional::none() : Optional::of(call[0]); }},
  };
}

}  // namespace ebb::cel
