#include "ebb/value.hpp"

#include <limits>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/errors.hpp"

namespace ebb {
namespace {

using testing::error_of;

TEST(Value, KeepsTextOnBothSidesOfTheInlineLimit) {
  for (std::size_t size = 0; size < 40; ++size) {
    const std::string text = std::string(size, 'x') + '\0';
    EXPECT_EQ(Value{text}.as_string(), text);
    EXPECT_EQ(Value::bytes(text).as_bytes(), text);
    EXPECT_NE(Value{text}, Value::bytes(text));
  }
}

TEST(Value, ComparesNumbersExactlyAcrossTypes) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
  EXPECT_EQ(Value{2}, Value{2.0});
  EXPECT_EQ(Value{2}, Value::uint(2));
  EXPECT_NE(Value{-1}, Value::uint(std::numeric_limits<std::uint64_t>::max()));
  EXPECT_NE(Value{kLargest}, Value{0x1p63});
  EXPECT_EQ(Value::uint(1ULL << 63), Value{0x1p63});
}

TEST(Value, RefusesAConversionThatLosesSomething) {
  EXPECT_EQ(Value{2.0}.as_int(), 2);
  EXPECT_EQ(error_of([] { Value{2.5}.as_int(); }).code(), "ERR_TYPE_MISMATCH");
  EXPECT_EQ(error_of([] { Value{-1}.as_uint(); }).code(), "ERR_TYPE_MISMATCH");
  EXPECT_EQ(error_of([] { Value{"2"}.as_int(); }).message(), "expected int, but found string");
}

TEST(Value, IsUnchangedByItsBuilder) {
  Map map{{"a", 1}};
  List list{1, 2};
  const Value before = List{map, list};
  map.set("a", 2);
  map.set("b", 3);
  list.set(0, 5);
  list.push_back(3);
  EXPECT_EQ(to_json(before), R"([{"a":1},[1,2]])");
  EXPECT_EQ(to_json(List{map, list}), R"([{"a":2,"b":3},[5,2,3]])");
}

TEST(Map, AgreesWithAnOrderedModel) {
  std::mt19937 random{1};
  Map map;
  std::vector<std::pair<std::string, int>> model;
  for (int turn = 0; turn < 3000; ++turn) {
    const std::string key = std::string(random() % 2 * 20, 'k') + std::to_string(random() % 60);
    const auto known = std::ranges::find(model, key, &decltype(model)::value_type::first);
    ASSERT_EQ(map.contains(key), known != model.end());
    ASSERT_EQ(map.find_key(key), map.find(key));
    if (random() % 4 == 0) {
      map.erase(key);
      if (known != model.end()) model.erase(known);
    } else {
      map.set(key, turn);
      (known == model.end() ? model.emplace_back(key, 0) : *known).second = turn;
    }
    ASSERT_TRUE(std::ranges::equal(map, model, [](const Map::Entry& entry, const auto& expected) {
      return entry.key == expected.first && entry.value == expected.second;
    }));
  }
}

TEST(Map, FindsANumberByAnyOfItsTypes) {
  Map map;
  for (int key = 0; key < 100; ++key) {
    map.set(key, key);
    ASSERT_NE(map.find_key(Value::uint(key)), nullptr);
    ASSERT_NE(map.find_key(static_cast<double>(key)), nullptr);
  }
}

TEST(Error, KeepsDoubtWhenWrapped) {
  const auto timeout = std::make_exception_ptr(Error{"TIMEOUT", "no answer", {.in_doubt = true}});
  const Error wrapped{"OUTER", "it failed", {.cause = timeout}};
  EXPECT_TRUE(wrapped.in_doubt());
  EXPECT_EQ(wrapped.to_value()["cause"]["code"], "TIMEOUT");
  EXPECT_FALSE(Error::from(std::make_exception_ptr(std::runtime_error{"plain"})).in_doubt());
}

}  // namespace
}  // namespace ebb
