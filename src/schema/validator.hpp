// Applies Nodes to a value. Without a list to fill, it stops at the first fault and words nothing.
#pragma once

#include <cstdint>
#include <vector>

#include "schema/node.hpp"

namespace ebb::schema {

/// Maybe: it depends on a placeholder. The order makes "and" a minimum and "or" a maximum.
enum class Verdict : std::uint8_t { No, Maybe, Yes };

/// The way from the root to a value, as a list through the callers' stack frames.
struct Trail {
  const Trail* parent = nullptr;
  /// Null for an item of a list.
  const Value* key = nullptr;
  std::size_t index = 0;

  std::string pointer() const;
};

/// Bounds the depth and the work of one walk. Once spent, it stays spent.
class Budget {
 public:
  /// If true, pair it with leave().
  bool enter();
  void leave() { --depth_; }
  bool spent() const { return spent_; }

 private:
  int depth_ = 0;
  std::size_t steps_ = 0;
  bool spent_ = false;
};

/// For each member of a map or item of a list, in order: whether a keyword has looked at it.
using Evaluated = std::vector<bool>;

class Validator {
 public:
  explicit Validator(Budget& budget, IsPlaceholder is_placeholder = nullptr,
                     std::vector<Issue>* issues = nullptr)
      : budget_{budget}, is_placeholder_{is_placeholder}, issues_{issues} {}

  /// The verdict means nothing if the budget is spent afterwards.
  Verdict check(const Node& node, const Value& value, const Trail& trail = {},
                Evaluated* evaluated = nullptr);

 private:
  class Tally;

  Verdict quietly(const Node& node, const Value& value) const;
  /// The same for a branch that may fail by itself. What it evaluated counts only if it does not.
  Verdict try_branch(const Node& branch, const Value& value, Tally& tally) const;
  bool holds_placeholder(const Value& value) const;

  void check_keywords(const Node& node, const Value& value, Tally& tally);
  void check_with_unevaluated(const Node& node, const Node& rest, const Value& value, Tally& tally);
  void check_contains(const ListRules& rules, const List& list, Tally& tally) const;
  void check_general(const Node& node, const Value& value, Tally& tally) const;
  void check_list(const ListRules& rules, const Value& value, Tally& tally);
  void check_map(const MapRules& rules, const Value& value, Tally& tally);
  /// False if no keyword governs it.
  bool check_member(const MapRules& rules, const Map::Entry& member, Tally& tally);
  void check_combinations(const Node& node, const Value& value, Tally& tally);
  void check_branches(const Nodes& branches, bool exactly_one, const Value& value, Tally& tally);
  void explain_mismatch(const Nodes& branches, std::string_view keyword, const Value& value, Tally& tally);
  int closeness(const Node& branch, const Value& value) const;

  static void check_number(const NumberRules& rules, const Value& value, Tally& tally);
  static void check_string(const StringRules& rules, std::string_view text, Tally& tally);
  static void check_size(const SizeRange& range, std::size_t size, std::string_view keyword_suffix,
                         std::string_view unit, Tally& tally);

  Budget& budget_;
  IsPlaceholder is_placeholder_;
  std::vector<Issue>* issues_;
  /// False while describing one branch of a union, which keeps nested unions to one line.
  bool explains_unions_ = true;
};

/// The positions of two equal items, if there are any. Takes linear time.
std::optional<std::pair<std::size_t, std::size_t>> find_duplicate(const List& list);

}  // namespace ebb::schema
