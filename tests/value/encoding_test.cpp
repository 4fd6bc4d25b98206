#include "value/encoding.hpp"

#include <bit>
#include <limits>
#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/errors.hpp"
#include "value/text.hpp"

namespace ebb {
namespace {

using testing::error_of;
using ::testing::HasSubstr;

Value one_of_each_type() {
  return List{nullptr,
              false,
              true,
              -2,
              Value::uint(300),
              1.0,
              Timestamp{-1, 5},
              Duration{2, 0},
              "a",
              Value::bytes("b"),
              Map{{"k", List{}}}};
}

Value nested_lists(int depth) {
  Value value = List{};
  for (int level = 1; level < depth; ++level) value = List{value};
  return value;
}

TEST(Encoding, KeepsItsBytes) {
  EXPECT_EQ(encode_hex(encode_value(one_of_each_type())),
            "cb"
            "000102"
            "43"
            "04ac02"
            "05000000000000f03f"
            "060105"
            "070400"
            "8161"
            "090162"
            "e1816bc0");
  EXPECT_EQ(encode_hex(encode_value(List{-32, 31, 32})), "c37f7e0340");
  EXPECT_THAT(encode_hex(encode_value(std::string(63, 'a'))), ::testing::StartsWith("bf61"));
  EXPECT_THAT(encode_hex(encode_value(std::string(64, 'a'))), ::testing::StartsWith("084061"));
}

TEST(Encoding, GivesBackEachValueWithItsType) {
  using Int = std::numeric_limits<std::int64_t>;
  const std::string awkward{"a\0b\xff", 4};
  for (const Value& value :
       List{Int::min(), Int::max(), 0, Value::uint(0), std::numeric_limits<std::uint64_t>::max(), 2.0, "",
            awkward, Value::bytes(awkward), std::string(70'000, 'x'), Timestamp{Int::min(), 999'999'999},
            Duration{Int::max(), 1}, Map{}, Map{{1, "int"}, {true, "bool"}, {"1", "text"}},
            one_of_each_type()}) {
    const Value decoded = decode_value(encode_value(value));
    EXPECT_EQ(decoded, value);
    EXPECT_EQ(decoded.type(), value.type());
  }
}

TEST(Encoding, KeepsTheOrderOfAMap) {
  EXPECT_EQ(to_json(decode_value(encode_value(Map{{"z", 1}, {"a", 2}}))), R"({"z":1,"a":2})");
}

TEST(Encoding, KeepsEveryBitOfADouble) {
  std::vector<std::uint64_t> patterns{0x8000000000000000, 0x7ff0000000000000, 0xfff8000000000123, 1};
  std::mt19937_64 random{1};
  while (patterns.size() < 2000) patterns.push_back(random());
  for (const std::uint64_t bits : patterns) {
    const Value decoded = decode_value(encode_value(std::bit_cast<double>(bits)));
    ASSERT_EQ(std::bit_cast<std::uint64_t>(decoded.as_double()), bits);
  }
}

TEST(Encoding, RefusesWhatItCouldNotGiveBack) {
  struct Stream : Object {
    std::string_view type_name() const override { return "stream"; }
  };
  const Value holds_stream = List{Value::object(std::make_shared<Stream>())};
  EXPECT_THAT(error_of([&] { encode_value(holds_stream); }).message(), HasSubstr("stream"));

  EXPECT_EQ(decode_value(encode_value(nested_lists(kMaxEncodedDepth))), nested_lists(kMaxEncodedDepth));
  EXPECT_EQ(error_of([] { encode_value(nested_lists(kMaxEncodedDepth + 1)); }).code(),
            "ERR_NOT_SERIALIZABLE");
}

TEST(Encoding, StopsAtTheSizeLimit) {
  EXPECT_EQ(encode_value("123456789", 10).size(), 10);
  EXPECT_THAT(error_of([] { encode_value("1234567890", 10); }).message(), HasSubstr("more than 10 bytes"));

  Value doubling = 1;
  for (int level = 0; level < 100; ++level) doubling = List{doubling, doubling};
  EXPECT_EQ(error_of([&] { encode_value(doubling, 1000); }).code(), "ERR_NOT_SERIALIZABLE");
}

TEST(Encoding, NamesWhatIsDamaged) {
  std::string bottomless;
  for (int level = 0; level < 100'000; ++level) bottomless += "\x0a\x01";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "ends too soon"},
      {"\x0c", "type is unknown"},
      {"\x01\x01", "more follows"},
      {"\x04\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", "64 bits"},
      {"\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "ends too soon"},
      {"\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "ends too soon"},
      {"\x06\x02\x80\x94\xeb\xdc\x03", "nanoseconds"},
      {"\x0b\x02\x01\x01\x01\x02", "repeats a key"},
      {bottomless, "too deeply"}};
  for (const auto& damaged : cases) {
    const Error error = error_of([&] { decode_value(damaged.first); });
    EXPECT_EQ(error.code(), "ERR_CORRUPT_VALUE");
    EXPECT_THAT(error.message(), HasSubstr(damaged.second));
  }
}

TEST(Encoding, AnyChangedByteGivesAValueOrAnError) {
  const std::string whole = encode_value(one_of_each_type());
  for (std::size_t position = 0; position < whole.size(); ++position) {
    EXPECT_EQ(error_of([&] { decode_value(whole.substr(0, position)); }).code(), "ERR_CORRUPT_VALUE");
    for (int byte = 0; byte < 256; ++byte) {
      std::string changed = whole;
      changed[position] = static_cast<char>(byte);
      try {
        EXPECT_LE(encode_value(decode_value(changed)).size(), changed.size());
      } catch (const Error& error) {
        ASSERT_EQ(error.code(), "ERR_CORRUPT_VALUE");
      }
    }
  }
}

}  // namespace
}  // namespace ebb
