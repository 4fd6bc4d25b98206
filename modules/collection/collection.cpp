#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "ebb/controller.hpp"
#include "modules/collection/key.hpp"
#include "modules/collection/ordering.hpp"

namespace ebb::modules::collection {
namespace {

/// Two lists of modest length can have more pairs than memory holds.
constexpr std::size_t kMaxJoinedRows = 10'000'000;

Error wrong_value(std::string code, const ResourceContext& ctx, std::string_view field,
                  std::string_view wanted, const Value& found) {
  return {std::move(code), fmt::format("{} '{}': {} did not resolve to {}, but to a value of type {}",
                                       ctx.self().kind(), ctx.name(), field, wanted, found.type_name())};
}

Map expect_map(const ResourceContext& ctx, std::string_view field, Value found) {
  if (!found.is_map()) throw wrong_value("ERR_INVALID_INPUT", ctx, field, "a map", found);
  return std::move(found).into_map();
}

/// A field that computes a list from the call's inputs.
class ListField {
 public:
  ListField(const ResourceContext& ctx, std::string_view name)
      : ctx_{ctx}, name_{name}, formula_{ctx.config()[name].formula({"inputs"})} {}

  List operator()(const Value& inputs) const {
    const Value found = formula_(inputs);
    if (!found.is_list()) throw wrong_value("INVALID_COLLECTION", ctx_, name_, "an array", found);
    return found.as_list();
  }

 private:
  const ResourceContext& ctx_;
  std::string name_;
  Formula formula_;
};

/// A field that is computed for each item of a list, and sees it as `item_name`.
class ItemField {
 public:
  explicit ItemField(const Config& field, const std::string& item_name = "item")
      : formula_{field.formula({"inputs", item_name, "index", "items"})} {}

  Value operator()(const Value& inputs, const List& items, std::size_t index) const {
    InvokeContext::current().cancellation().throw_if_cancelled();
    return formula_(inputs, items[index], Value{index}, Value{items});
  }

 private:
  Formula formula_;
};

class GroupBy final : public Controller {
 public:
  explicit GroupBy(ResourceContext& ctx)
      : collection_{ctx, "collection"},
        key_{ctx.config()["key"]},
        aggregate_{ctx.config()["aggregate"].formula({"inputs", "key", "group"})},
        order_{ctx.config()["orderBy"].formula({"inputs", "row"})} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    List rows;
    for (const Group& group : groups(inputs)) rows.push_back(row_of(ctx, inputs, group));
    if (order_) rows = sorted(rows, [&](const Value& row, std::size_t) { return order_(inputs, row); });
    return Map{{"rows", std::move(rows)}};
  }

 private:
  struct Group {
    Value key;
    List items{};
  };

  std::vector<Group> groups(const Value& inputs) const {
    const List items = collection_(inputs);
    std::vector<Group> found;
    std::map<Key, std::size_t> places;
    for (std::size_t index = 0; index < items.size(); ++index) {
      const Value key = key_(inputs, items, index);
      const auto [place, is_new] = places.try_emplace(Key{key}, found.size());
      if (is_new) found.push_back({key});
      found[place->second].items.push_back(items[index]);
    }
    return found;
  }

  Map row_of(const ResourceContext& ctx, const Value& inputs, const Group& group) const {
    InvokeContext::current().cancellation().throw_if_cancelled();
    Map row = expect_map(ctx, "key", group.key);
    if (!aggregate_) return row;
    const Map totals = expect_map(ctx, "aggregate", aggregate_(inputs, group.key, Value{group.items}));
    for (const auto& [name, total] : totals) row.set(name, total);
    return row;
  }

  ListField collection_;
  ItemField key_;
  Formula aggregate_;
  Formula order_;
};

class Summarize final : public Controller {
 public:
  explicit Summarize(ResourceContext& ctx)
      : collection_{ctx, "collection"}, aggregate_{ctx.config()["aggregate"].formula({"inputs", "group"})} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    return Map{{"summary", expect_map(ctx, "aggregate", aggregate_(inputs, Value{collection_(inputs)}))}};
  }

 private:
  ListField collection_;
  Formula aggregate_;
};

class Fold final : public Controller {
 public:
  explicit Fold(ResourceContext& ctx)
      : collection_{ctx, "collection"},
        initial_{ctx.config()["initial"].formula({"inputs"})},
        while_{ctx.config()["while"].formula({"inputs", "acc", "item", "index", "items"})},
        accumulate_{ctx.config()["accumulate"].formula({"inputs", "acc", "item", "index", "items"})},
        value_{ctx.config()["value"].formula({"inputs", "acc", "items"})} {
    const bool varies = value_.reads("inputs") || value_.reads("acc") || value_.reads("items");
    if (!varies && ctx.config()["value"].value().is_null()) {
      const Error blank =
          ctx.config()["value"].invalid("is blank. To give the accumulator, write `!cel acc`.");
      throw Error{"INVALID_VALUE", blank.message()};
    }
  }

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const Value items = collection_(inputs);
    Value acc = initial_(inputs);
    for (std::size_t position = 0; position < items.as_list().size(); ++position) {
      InvokeContext::current().cancellation().throw_if_cancelled();
      const Value index = position;
      const std::array<const Value*, 5> arguments{&inputs, &acc, &items.as_list()[position], &index, &items};
      if (!goes_on(ctx, arguments)) break;
      acc = accumulate_.evaluate(arguments);
    }
    return value_(inputs, acc, items);
  }

 private:
  bool goes_on(const ResourceContext& ctx, Arguments arguments) const {
    if (!while_) return true;
    const Value verdict = while_.evaluate(arguments);
    if (!verdict.is_bool()) throw wrong_value("ERR_INVALID_PREDICATE", ctx, "while", "a boolean", verdict);
    return verdict.as_bool();
  }

  ListField collection_;
  Formula initial_;
  Formula while_;
  Formula accumulate_;
  Formula value_;
};

class Sort final : public Controller {
 public:
  explicit Sort(ResourceContext& ctx) : collection_{ctx, "collection"}, order_{ctx.config()["order"]} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    const List items = collection_(inputs);
    const auto order_of = [&](const Value&, std::size_t index) { return order_(inputs, items, index); };
    return Map{{"items", sorted(items, order_of)}};
  }

 private:
  ListField collection_;
  ItemField order_;
};

class Distinct final : public Controller {
 public:
  explicit Distinct(ResourceContext& ctx) : collection_{ctx, "collection"}, key_{ctx.config()["key"]} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    const List items = collection_(inputs);
    std::set<Key> seen;
    List kept;
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (seen.emplace(key_(inputs, items, index)).second) kept.push_back(items[index]);
    }
    return Map{{"items", std::move(kept)}};
  }

 private:
  ListField collection_;
  ItemField key_;
};

class Chunk final : public Controller {
 public:
  explicit Chunk(ResourceContext& ctx)
      : collection_{ctx, "collection"}, size_{ctx.config()["size"].formula({"inputs"})} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const std::size_t size = chunk_size(ctx, inputs);
    List chunks;
    List chunk;
    for (const Value& item : collection_(inputs)) {
      chunk.push_back(item);
      if (chunk.size() == size) chunks.push_back(std::exchange(chunk, {}));
    }
    if (!chunk.empty()) chunks.push_back(std::move(chunk));
    return Map{{"chunks", std::move(chunks)}};
  }

 private:
  std::size_t chunk_size(const ResourceContext& ctx, const Value& inputs) const {
    const Value size = size_(inputs);
    const double number = size.is_number() ? size.as_double() : 0;
    if (number >= 1 && std::trunc(number) == number) return size.as_uint();
    const std::string found = size.is_number() ? to_json(size) : fmt::format("a {}", size.type_name());
    throw Error{"INVALID_CHUNK_SIZE", fmt::format("{} '{}': size must be a positive integer, not {}",
                                                  ctx.self().kind(), ctx.name(), found)};
  }

  ListField collection_;
  Formula size_;
};

class Join final : public Controller {
 public:
  explicit Join(ResourceContext& ctx)
      : left_{ctx, "left"},
        right_{ctx, "right"},
        left_key_{ctx.config()["on"]["left"], "left"},
        right_key_{ctx.config()["on"]["right"], "right"},
        select_{ctx.config()["select"].formula({"inputs", "left", "right"})} {
    if (ctx.config()["type"].text() == "left") without_partner_.push_back(nullptr);
  }

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const List lefts = left_(inputs);
    const std::vector<List> partners = partners_of(ctx, inputs, lefts);
    List rows;
    for (std::size_t index = 0; index < lefts.size(); ++index) {
      for (const Value& right : partners[index]) rows.push_back(row_of(ctx, inputs, lefts[index], right));
    }
    return Map{{"rows", std::move(rows)}};
  }

 private:
  /// For each of `lefts`, what it is paired with.
  std::vector<List> partners_of(const ResourceContext& ctx, const Value& inputs, const List& lefts) const {
    const List rights = right_(inputs);
    std::map<Key, List> by_key;
    for (std::size_t index = 0; index < rights.size(); ++index) {
      by_key[Key{right_key_(inputs, rights, index)}].push_back(rights[index]);
    }
    std::vector<List> partners;
    std::size_t pairs = 0;
    for (std::size_t index = 0; index < lefts.size(); ++index) {
      const auto found = by_key.find(Key{left_key_(inputs, lefts, index)});
      partners.push_back(found == by_key.end() ? without_partner_ : found->second);
      pairs += partners.back().size();
    }
    if (pairs <= kMaxJoinedRows) return partners;
    throw Error{"ERR_JOIN_TOO_LARGE", fmt::format("{} '{}' would give {} rows, and the limit is {}",
                                                  ctx.self().kind(), ctx.name(), pairs, kMaxJoinedRows)};
  }

  Map row_of(const ResourceContext& ctx, const Value& inputs, const Value& left, const Value& right) const {
    InvokeContext::current().cancellation().throw_if_cancelled();
    if (!select_) return {{"left", left}, {"right", right}};
    return expect_map(ctx, "select", select_(inputs, left, right));
  }

  ListField left_;
  ListField right_;
  ItemField left_key_;
  ItemField right_key_;
  Formula select_;
  List without_partner_;
};

}  // namespace

void install(Registry& registry) {
  registry.add_controller<GroupBy>("collection/GroupBy");
  registry.add_controller<Summarize>("collection/Summarize");
  registry.add_controller<Fold>("collection/Fold");
  registry.add_controller<Sort>("collection/Sort");
  registry.add_controller<Distinct>("collection/Distinct");
  registry.add_controller<Chunk>("collection/Chunk");
  registry.add_controller<Join>("collection/Join");
}

}  // namespace ebb::modules::collection
