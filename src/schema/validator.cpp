#include "schema/validator.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "io/fiber.hpp"
#include "value/text.hpp"

namespace ebb::schema {
namespace {

/// Wide enough for every 64-bit integer and every double, so comparisons are exact.
long double widen(const Value& number) {
  if (number.is_int()) return static_cast<long double>(number.as_int());
  if (number.is_uint()) return static_cast<long double>(number.as_uint());
  return number.as_double();
}

bool is_multiple(const Value& value, const Value& factor) {
  if ((types_of(factor) & kInteger) != 0) return std::fmod(widen(value), widen(factor)) == 0;
  // Decimal fractions are inexact in binary: 19.99 / 0.01 is 1998.9999999999998.
  const double quotient = value.as_double() / factor.as_double();
  const double tolerance = 4 * std::numeric_limits<double>::epsilon() * std::abs(quotient);
  return std::isfinite(quotient) && std::abs(quotient - std::round(quotient)) <= tolerance;
}

std::string found_type(const Value& value) {
  if (value.is_object() || types_of(value) == 0) return std::string{value.type_name()};
  return type_names((types_of(value) & kInteger) != 0 ? kInteger : types_of(value));
}

std::string list_allowed(const List& allowed) {
  std::string text;
  for (const auto& value : allowed) text.append(text.empty() ? "" : " | ").append(to_text(value));
  return text;
}

bool type_fits(const Node& node, const Value& value) {
  return node.types == 0 || (node.types & types_of(value)) != 0;
}

}  // namespace

std::string Trail::pointer() const {
  if (!parent) return "";
  return parent->pointer() + pointer_step(key ? to_text(*key) : std::to_string(index));
}

bool Budget::enter() {
  constexpr int kAlwaysSafeDepth = 16;
  spent_ = spent_ || depth_ == kMaxDepth || ++steps_ > kMaxSteps ||
           (depth_ > kAlwaysSafeDepth && io::stack_nearly_exhausted());
  if (!spent_) ++depth_;
  return !spent_;
}

/// The verdict so far on one value against one node.
class Validator::Tally {
 public:
  Tally(std::vector<Issue>* issues, const Trail& trail, Evaluated* marks)
      : evaluated{marks}, issues_{issues}, trail_{trail} {}

  Verdict verdict() const { return verdict_; }
  const Trail& trail() const { return trail_; }
  bool wants_issues() const { return issues_ && issues_->size() < kMaxIssues; }
  /// True once looking further could change nothing.
  bool settled() const { return verdict_ == Verdict::No && !wants_issues(); }

  void add(Verdict verdict) { verdict_ = std::min(verdict_, verdict); }

  /// `words` is called only if the message is wanted.
  template <class Words>
  void fail(std::string_view keyword, Words words, const Value* property = nullptr) {
    verdict_ = Verdict::No;
    if (wants_issues()) record(keyword, words(), property);
  }

  void mark_evaluated(std::size_t index) const {
    if (evaluated) (*evaluated)[index] = true;
  }

  /// Null unless an `unevaluated` keyword will ask.
  Evaluated* evaluated;

 private:
  void record(std::string_view keyword, std::string message, const Value* property) {
    issues_->push_back(
        {trail_.pointer(), std::string{keyword}, std::move(message), property ? to_text(*property) : ""});
  }

  std::vector<Issue>* issues_;
  const Trail& trail_;
  Verdict verdict_ = Verdict::Yes;
};

Verdict Validator::check(const Node& written, const Value& value, const Trail& trail, Evaluated* evaluated) {
  const Node& node = written.resolved();
  if (node.unknown) return Verdict::Maybe;
  Tally tally{issues_, trail, evaluated};
  if (node.never) {
    tally.fail("false", [] { return "is not allowed"; });
    return Verdict::No;
  }
  if (value.is_object()) {
    if (is_placeholder_ && is_placeholder_(*value.as_object())) return Verdict::Maybe;
    if (written.takes_objects || node.takes_objects) return Verdict::Yes;
  }
  if (!type_fits(node, value)) {
    tally.fail("type",
               [&] { return fmt::format("must be {} (got {})", type_names(node.types), found_type(value)); });
    return Verdict::No;
  }
  if (!budget_.enter()) return Verdict::No;
  const Node* rest = value.is_map()    ? node.map.unevaluated
                     : value.is_list() ? node.list.unevaluated
                                       : nullptr;
  if (rest) {
    check_with_unevaluated(node, *rest, value, tally);
  } else {
    check_keywords(node, value, tally);
  }
  budget_.leave();
  return tally.verdict();
}

void Validator::check_keywords(const Node& node, const Value& value, Tally& tally) {
  if (node.constant || node.allowed) check_general(node, value, tally);
  if (value.is_string()) {
    check_string(node.string, value.as_string(), tally);
  } else if (value.is_number()) {
    check_number(node.number, value, tally);
  } else if (value.is_map()) {
    check_map(node.map, value, tally);
  } else if (value.is_list()) {
    check_list(node.list, value, tally);
  }
  if (node.has_combinations() && !tally.settled()) check_combinations(node, value, tally);
}

// It sees only what its own node evaluated, and leaves nothing unevaluated for the nodes around.
void Validator::check_with_unevaluated(const Node& node, const Node& rest, const Value& value, Tally& tally) {
  Evaluated own(value.is_map() ? value.as_map().size() : value.as_list().size());
  Evaluated* const outer = std::exchange(tally.evaluated, &own);
  check_keywords(node, value, tally);
  tally.evaluated = outer;
  for (std::size_t i = 0; i < own.size() && !tally.settled(); ++i) {
    tally.mark_evaluated(i);
    if (own[i]) continue;
    if (value.is_list()) {
      tally.add(check(rest, value.as_list()[i], {&tally.trail(), nullptr, i}));
    } else {
      const auto& [key, member] = value.as_map().begin()[i];
      tally.add(check(rest, member, {&tally.trail(), &key}));
    }
  }
}

Verdict Validator::try_branch(const Node& branch, const Value& value, Tally& tally) const {
  if (!tally.evaluated) return quietly(branch, value);
  Evaluated with_branch = *tally.evaluated;
  const Verdict verdict = Validator{budget_, is_placeholder_}.check(branch, value, {}, &with_branch);
  if (verdict != Verdict::No) tally.evaluated->swap(with_branch);
  return verdict;
}

Verdict Validator::quietly(const Node& node, const Value& value) const {
  return Validator{budget_, is_placeholder_}.check(node, value);
}

bool Validator::holds_placeholder(const Value& value) const {
  if (!is_placeholder_) return false;
  const auto holds = [this](const Value& inner) { return holds_placeholder(inner); };
  if (value.is_list()) return std::ranges::any_of(value.as_list(), holds);
  if (value.is_map()) return std::ranges::any_of(value.as_map(), holds, &Map::Entry::value);
  return value.is_object() && is_placeholder_(*value.as_object());
}

void Validator::check_general(const Node& node, const Value& value, Tally& tally) const {
  if (node.constant && value != *node.constant) {
    if (holds_placeholder(value) || holds_placeholder(*node.constant)) return tally.add(Verdict::Maybe);
    tally.fail("const", [&] { return "must be equal to constant " + to_text(*node.constant); });
  }
  if (node.allowed && std::ranges::find(*node.allowed, value) == node.allowed->end()) {
    if (holds_placeholder(value) || holds_placeholder(*node.allowed)) return tally.add(Verdict::Maybe);
    tally.fail("enum", [&] {
      return fmt::format("must be equal to one of the allowed values ({})", list_allowed(*node.allowed));
    });
  }
}

void Validator::check_number(const NumberRules& rules, const Value& value, Tally& tally) {
  const auto bound = [&](std::string_view keyword, const Value& limit, std::string_view sign, auto holds) {
    if (limit.is_null() || holds(widen(value), widen(limit))) return;
    tally.fail(keyword, [&] { return fmt::format("must be {} {}", sign, to_text(limit)); });
  };
  bound("minimum", rules.minimum, ">=", std::greater_equal{});
  bound("maximum", rules.maximum, "<=", std::less_equal{});
  bound("exclusiveMinimum", rules.exclusive_minimum, ">", std::greater{});
  bound("exclusiveMaximum", rules.exclusive_maximum, "<", std::less{});
  if (!rules.multiple_of.is_null() && !is_multiple(value, rules.multiple_of)) {
    tally.fail("multipleOf", [&] { return "must be multiple of " + to_text(rules.multiple_of); });
  }
}

void Validator::check_size(const SizeRange& range, std::size_t size, std::string_view keyword_suffix,
                           std::string_view unit, Tally& tally) {
  if (size >= range.min && size <= range.max) return;
  if (!tally.wants_issues()) return tally.add(Verdict::No);
  const bool few = size < range.min;
  tally.fail(fmt::format("{}{}", few ? "min" : "max", keyword_suffix), [&] {
    return fmt::format("must NOT have {} than {} {}", few ? "fewer" : "more", few ? range.min : range.max,
                       unit);
  });
}

void Validator::check_string(const StringRules& rules, std::string_view text, Tally& tally) {
  if (rules.length.min > 0 || rules.length.max < text.size()) {
    check_size(rules.length, count_code_points(text), "Length", "characters", tally);
  }
  if (rules.pattern && !tally.settled() && !rules.pattern->found_in(text)) {
    tally.fail("pattern", [&] { return fmt::format("must match pattern \"{}\"", rules.pattern->source()); });
  }
  if (rules.format && !tally.settled() && !rules.format->accepts(text)) {
    tally.fail("format", [&] { return fmt::format("must match format \"{}\"", rules.format->name); });
  }
}

void Validator::check_list(const ListRules& rules, const Value& value, Tally& tally) {
  const List& list = value.as_list();
  check_size(rules.size, list.size(), "Items", "items", tally);
  for (std::size_t i = 0; i < list.size() && rules.item(i) && !tally.settled(); ++i) {
    tally.add(check(*rules.item(i), list[i], {&tally.trail(), nullptr, i}));
    tally.mark_evaluated(i);
  }
  if (rules.contains && !tally.settled()) check_contains(rules, list, tally);
  if (!rules.unique || tally.settled()) return;
  if (holds_placeholder(value)) return tally.add(Verdict::Maybe);
  if (const auto twins = find_duplicate(list)) {
    tally.fail("uniqueItems", [&] {
      return fmt::format("must NOT have duplicate items (items {} and {} are identical)", twins->first,
                         twins->second);
    });
  }
}

void Validator::check_contains(const ListRules& rules, const List& list, Tally& tally) const {
  const std::size_t least = rules.contained.min;
  const std::size_t most = rules.contained.max;
  const bool needs_every_item = tally.evaluated || most < list.size();
  std::size_t certain = 0;
  std::size_t possible = 0;
  for (std::size_t i = 0; i < list.size() && (needs_every_item || certain < least); ++i) {
    const Verdict verdict = quietly(*rules.contains, list[i]);
    if (verdict == Verdict::No) continue;
    tally.mark_evaluated(i);
    ++possible;
    if (verdict == Verdict::Yes) ++certain;
  }
  const auto words = [](std::string_view bound, std::size_t count) {
    return fmt::format("must contain at {} {} valid item{}", bound, count, count == 1 ? "" : "s");
  };
  if (possible < least) {
    tally.fail("contains", [&] { return words("least", least); });
  } else if (certain > most) {
    tally.fail("maxContains", [&] { return words("most", most); });
  } else if (certain < least || possible > most) {
    tally.add(Verdict::Maybe);
  }
}

void Validator::check_map(const MapRules& rules, const Value& value, Tally& tally) {
  const Map& map = value.as_map();
  check_size(rules.size, map.size(), "Properties", "properties", tally);
  for (const auto& name : rules.required) {
    if (map.find_key(name)) continue;
    tally.fail(
        "required", [&] { return fmt::format("is missing required property '{}'", name.as_string()); },
        &name);
  }
  for (const auto& dependency : rules.dependencies) {
    if (tally.settled() || !map.find_key(dependency.trigger)) continue;
    if (dependency.schema) tally.add(check(*dependency.schema, value, tally.trail(), tally.evaluated));
    for (const auto& name : dependency.required) {
      const auto words = [&] {
        return fmt::format("must have property '{}' when property '{}' is present", name.as_string(),
                           dependency.trigger.as_string());
      };
      if (!map.find_key(name)) tally.fail("dependentRequired", words, &name);
    }
  }
  if (rules.properties.empty() && rules.pattern_properties.empty() && !rules.additional && !rules.names)
    return;
  for (const auto& member : map) {
    if (tally.settled()) return;
    if (check_member(rules, member, tally)) tally.mark_evaluated(&member - map.begin());
  }
}

bool Validator::check_member(const MapRules& rules, const Map::Entry& member, Tally& tally) {
  const Value& key = member.key;
  if (rules.names && quietly(*rules.names, key) == Verdict::No) {
    tally.fail(
        "propertyNames", [&] { return fmt::format("has the invalid property name '{}'", to_text(key)); },
        &key);
  }
  const Trail trail{&tally.trail(), &key};
  const auto apply = [&](const Node& node) { tally.add(check(node, member.value, trail)); };
  if (rules.visit_declared(key, apply)) return true;
  if (!rules.additional) return false;
  const auto words = [&] {
    return fmt::format("must NOT have additional properties ('{}' is not allowed)", to_text(key));
  };
  if (rules.additional->resolved().never) {
    tally.fail("additionalProperties", words, &key);
  } else {
    apply(*rules.additional);
  }
  return true;
}

void Validator::check_combinations(const Node& node, const Value& value, Tally& tally) {
  for (const auto* part : node.all_of) {
    if (!tally.settled()) tally.add(check(*part, value, tally.trail(), tally.evaluated));
  }
  if (!node.any_of.empty() && !tally.settled()) check_branches(node.any_of, false, value, tally);
  if (!node.one_of.empty() && !tally.settled()) check_branches(node.one_of, true, value, tally);
  if (node.negated && !tally.settled()) {
    const auto verdict = quietly(*node.negated, value);
    if (verdict == Verdict::Maybe) tally.add(verdict);
    if (verdict == Verdict::Yes) tally.fail("not", [] { return "must NOT match the schema under `not`"; });
  }
  if (node.condition && !tally.settled()) {
    const auto verdict = try_branch(*node.condition, value, tally);
    if (verdict == Verdict::Maybe) return tally.add(verdict);
    const Node* branch = verdict == Verdict::Yes ? node.then : node.otherwise;
    if (branch) tally.add(check(*branch, value, tally.trail(), tally.evaluated));
  }
}

void Validator::check_branches(const Nodes& branches, bool exactly_one, const Value& value, Tally& tally) {
  int matches = 0;
  bool doubtful = false;
  for (const auto* branch : branches) {
    const auto verdict = try_branch(*branch, value, tally);
    if (verdict == Verdict::Yes && !exactly_one && !tally.evaluated) return;
    matches += verdict == Verdict::Yes ? 1 : 0;
    doubtful = doubtful || verdict == Verdict::Maybe;
  }
  if (matches > 0 && !exactly_one) return;
  if (matches > 1) {
    tally.fail("oneOf",
               [&] { return fmt::format("must match exactly one schema in oneOf, not {}", matches); });
  } else if (doubtful) {
    tally.add(Verdict::Maybe);
  } else if (matches == 0) {
    tally.add(Verdict::No);
    if (tally.wants_issues()) explain_mismatch(branches, exactly_one ? "oneOf" : "anyOf", value, tally);
  }
}

/// 0: another type. 1: the right type. 2: also every required member, and no constant contradicted.
int Validator::closeness(const Node& branch, const Value& value) const {
  if (branch.never || !type_fits(branch, value) || branch.constant) return 0;
  if (!value.is_map()) return 1;
  for (const auto& name : branch.map.required) {
    if (!value.as_map().find_key(name)) return 1;
  }
  for (const auto& [name, schema] : branch.map.properties) {
    const Value* member = value.as_map().find_key(name);
    if (member && schema->resolved().constant && quietly(*schema, *member) == Verdict::No) return 1;
  }
  return 2;
}

/// Reports the faults of the one branch that the author evidently meant; failing that, one of each branch.
void Validator::explain_mismatch(const Nodes& branches, std::string_view keyword, const Value& value,
                                 Tally& tally) {
  Nodes closest;
  int best = 0;
  for (const auto* branch : branches) {
    const int score = closeness(branch->resolved(), value);
    if (score > best) closest.clear();
    best = std::max(best, score);
    if (score == best) closest.push_back(branch);
  }
  if (closest.size() == 1) return tally.add(check(*closest.front(), value, tally.trail(), tally.evaluated));

  std::vector<std::string> reasons;
  for (const auto* branch : explains_unions_ ? closest : Nodes{}) {
    std::vector<Issue> issues;
    Validator inner{budget_, is_placeholder_, &issues};
    inner.explains_unions_ = false;
    inner.check(*branch, value);
    if (issues.empty()) continue;
    const auto& first = issues.front();
    auto reason = first.path.empty() ? first.message : first.path.substr(1) + " " + first.message;
    if (std::ranges::find(reasons, reason) == reasons.end()) reasons.push_back(std::move(reason));
  }
  tally.fail(keyword, [&] {
    return fmt::format("must match {} schema in {}{}{}", keyword == "oneOf" ? "exactly one" : "a", keyword,
                       reasons.empty() ? "" : ": it ", fmt::join(reasons, ", or "));
  });
}

}  // namespace ebb::schema
