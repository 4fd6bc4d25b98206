// Fills defaults and converts scalars. Each function returns nothing where the value stays as it is, so
// only the containers above a change are copied.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "schema/validator.hpp"
#include "value/text.hpp"

namespace ebb::schema {
namespace {

using Change = std::optional<Value>;

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  Number number{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  return failure == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

Change coerce_text(Types wanted, std::string_view text) {
  if ((wanted & (kInteger | kNumber)) != 0) {
    if (const auto whole = parse_whole_text<std::int64_t>(text)) return *whole;
    if (const auto large = parse_whole_text<std::uint64_t>(text)) return *large;
    const auto real = parse_whole_text<double>(text);
    if (real && std::isfinite(*real) && (types_of(*real) & wanted) != 0) return *real;
  }
  if ((wanted & kBoolean) != 0 && (text == "true" || text == "false")) return text == "true";
  if ((wanted & kNull) != 0 && text.empty()) return Value{};
  return std::nullopt;
}

/// From a number, a boolean or null.
Change coerce_plain(Types wanted, const Value& value) {
  const bool off = value.is_null() || value == false || value == 0;
  const bool on = value == true || value == 1;
  if ((wanted & kString) != 0) return value.is_null() ? "" : to_text(value);
  if ((wanted & (kInteger | kNumber)) != 0 && !value.is_number()) return on ? 1 : 0;
  if ((wanted & kBoolean) != 0 && (on || off)) return on;
  if ((wanted & kNull) != 0 && off) return Value{};
  return std::nullopt;
}

Change coerce(Types wanted, const Value& value) {
  constexpr Types kScalars = kNull | kBoolean | kInteger | kNumber | kString;
  if (wanted == 0 || (types_of(value) & wanted) != 0) return std::nullopt;
  const bool lone_item = value.is_list() && value.as_list().size() == 1;
  const Value& scalar = lone_item ? value.as_list()[0] : value;
  if ((types_of(scalar) & kScalars) == 0) return std::nullopt;
  if ((types_of(scalar) & wanted) != 0) return scalar;
  auto change = scalar.is_string() ? coerce_text(wanted, scalar.as_string()) : coerce_plain(wanted, scalar);
  if (!change && (wanted & kArray) != 0) return List{scalar};
  return change;
}

Change normalise_number(Types wanted, const Value& value) {
  constexpr double kIntLimit = 0x1p63;
  if ((wanted & kInteger) != 0) {
    const bool whole_double = value.is_double() && (types_of(value) & kInteger) != 0;
    const bool fits = value.as_double() >= -kIntLimit && value.as_double() < kIntLimit;
    if ((whole_double || value.is_uint()) && fits) return value.as_int();
  } else if ((wanted & kNumber) != 0 && !value.is_double() && Value{value.as_double()} == value) {
    return value.as_double();
  }
  return std::nullopt;
}

class Preparer {
 public:
  Preparer(Budget& budget, const Preparation& preparation) : budget_{budget}, preparation_{preparation} {}

  Change prepare(const Node& written, const Value& value) {
    if (!budget_.enter()) return std::nullopt;
    const Node& node = written.resolved();
    Change change;
    const auto current = [&]() -> const Value& { return change ? *change : value; };
    const auto apply = [&](Change next) {
      if (next) change = std::move(next);
    };

    if (preparation_.coerce_types) apply(coerce(node.types, value));
    if (preparation_.normalise_numbers && current().is_number())
      apply(normalise_number(node.types, current()));
    if (current().is_map()) apply(prepare_map(node.map, current().as_map()));
    if (current().is_list()) apply(prepare_list(node.list, current().as_list()));
    for (const auto* part : node.all_of) apply(prepare(*part, current()));
    if (!node.any_of.empty()) apply(prepare_union(node.any_of, current()));
    if (!node.one_of.empty()) apply(prepare_union(node.one_of, current()));
    if (node.condition) {
      const Node* branch = accepts(*node.condition, current()) ? node.then : node.otherwise;
      if (branch) apply(prepare(*branch, current()));
    }
    budget_.leave();
    return change;
  }

 private:
  bool accepts(const Node& node, const Value& value) const {
    return Validator{budget_}.check(node, value) == Verdict::Yes;
  }

  /// Nothing, if no member is to go.
  std::optional<Map> without_forbidden(const MapRules& rules, const Map& map) const {
    if (!preparation_.drop_forbidden || !rules.additional || !rules.additional->resolved().never) return {};
    const auto declared = [&](const Map::Entry& member) {
      return rules.visit_declared(member.key, [](const Node&) {});
    };
    if (std::ranges::all_of(map, declared)) return {};
    Map kept;
    for (const auto& member : map) {
      if (declared(member)) kept.set(member.key, member.value);
    }
    return kept;
  }

  Change prepare_map(const MapRules& rules, const Map& map) {
    std::optional<Map> copy = without_forbidden(rules, map);
    const auto set = [&](const Value& key, Value member) {
      if (!copy) copy = map;
      copy->set(key, std::move(member));
    };
    for (const auto& member : map) {
      Change change;
      const auto apply = [&](const Node& node) {
        if (auto next = prepare(node, change ? *change : member.value)) change = std::move(next);
      };
      if (!rules.visit_declared(member.key, apply) && rules.additional) apply(*rules.additional);
      if (change) set(member.key, std::move(*change));
    }
    for (const auto& [name, schema] : rules.properties) {
      if (!preparation_.fill_defaults || !schema->default_value || map.find_key(name)) continue;
      set(name, prepare(*schema, *schema->default_value).value_or(*schema->default_value));
    }
    return copy ? Change{std::move(*copy)} : std::nullopt;
  }

  Change prepare_list(const ListRules& rules, const List& list) {
    std::optional<List> copy;
    for (std::size_t i = 0; i < list.size() && rules.item(i); ++i) {
      auto change = prepare(*rules.item(i), list[i]);
      if (!change) continue;
      if (!copy) copy = list;
      copy->set(i, std::move(*change));
    }
    return copy ? Change{std::move(*copy)} : std::nullopt;
  }

  Change prepare_union(const Nodes& branches, const Value& value) const {
    auto conversions = preparation_;
    conversions.fill_defaults = false;
    conversions.drop_forbidden = false;
    Preparer inner{budget_, conversions};
    for (const auto* branch : branches) {
      if (accepts(*branch, value)) return inner.prepare(*branch, value);
    }
    if (!preparation_.coerce_types) return std::nullopt;
    for (const auto* branch : branches) {
      auto change = inner.prepare(*branch, value);
      if (change && accepts(*branch, *change)) return change;
    }
    return std::nullopt;
  }

  Budget& budget_;
  Preparation preparation_;
};

}  // namespace

Value prepare_value(const Node& root, Value value, const Preparation& preparation) {
  Budget budget;
  auto change = Preparer{budget, preparation}.prepare(root, value);
  return change && !budget.spent() ? std::move(*change) : std::move(value);
}

}  // namespace ebb::schema
