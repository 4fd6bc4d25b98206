// The cases of google/cel-spec, read from $EBB_SHARED.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include <gtest/gtest.h>

#include "cel/objects.hpp"
#include "cel/program.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

/// docs/cel.md gives the reason for each.
const std::set<std::string> kExceptions = {
    "conversions/string/bytes_invalid",
    "fields/qualified_identifier_resolution/map_value_repeat_key",
    "fields/qualified_identifier_resolution/map_value_repeat_key_heterogeneous",
    "optionals/optionals/map_null_entry_no_such_key",
    "optionals/optionals/map_present_key_invalid_field",
    "timestamps/timestamp_conversions/toString_timestamp",
};

Value decode_case_value(const Value& typed) {
  const auto& [type, content] = *typed.as_map().begin();
  if (type == "int") return std::stoll(to_text(content));
  if (type == "uint") return Value::uint(std::stoull(to_text(content)));
  if (type == "double") return std::strtod(to_text(content).c_str(), nullptr);
  if (type == "bytes") return Value::bytes(decode_base64(content.as_string()).value());
  if (type == "type") return Value::object(std::make_shared<TypeValue>(content.as_string()));
  if (type == "list") {
    List list;
    for (const Value& element : content.as_list()) list.push_back(decode_case_value(element));
    return list;
  }
  if (type != "map") return content;
  Map map;
  for (const Value& pair : content.as_list()) {
    map.set(decode_case_value(pair.as_list()[0]), decode_case_value(pair.as_list()[1]));
  }
  return map;
}

/// Unlike ==, tells 1 from 1.0, and takes NaN for NaN.
bool identical(const Value& left, const Value& right) {
  if (left.type() != right.type()) return false;
  if (left.is_double() && std::isnan(left.as_double())) return std::isnan(right.as_double());
  if (left.is_list()) return std::ranges::equal(left.as_list(), right.as_list(), identical);
  if (!left.is_map()) return left == right;
  return left.as_map().size() == right.as_map().size() &&
         std::ranges::all_of(left.as_map(), [&](const auto& entry) {
           const Value* other = right.as_map().find_key(entry.key);
           return other && identical(entry.value, *other);
         });
}

::testing::AssertionResult passes(const Value& test_case, bool bind_to_slots) {
  const Map bindings = test_case["bindings"].is_map() ? test_case["bindings"].as_map() : Map{};
  Environment environment;
  std::vector<Value> values;
  values.reserve(bindings.size());
  std::vector<const Value*> slots;
  for (const auto& [name, typed] : bindings) {
    slots.push_back(&values.emplace_back(decode_case_value(typed)));
    environment.define_constant(to_text(name), values.back());
    if (bind_to_slots) environment.define_slot(to_text(name), slots.size() - 1);
  }
  const bool must_fail = test_case.as_map().contains("error");
  try {
    const Value result = compile(parse(test_case["expr"].as_string()), environment).evaluate(slots);
    const bool right = !must_fail && identical(result, decode_case_value(test_case["value"]));
    return ::testing::AssertionResult{right} << "gave " << result;
  } catch (const Error& error) {
    return ::testing::AssertionResult{must_fail} << "failed: " << error.message();
  }
}

TEST(CelSpec, EveryCasePassesButTheListedExceptions) {
  const char* shared = std::getenv("EBB_SHARED");
  std::ifstream cases{std::filesystem::path{shared ? shared : ""} / "conformance/cel/cases.jsonl"};
  if (!cases) GTEST_SKIP() << "the shared cases are absent";
  std::size_t count = 0;
  for (std::string line; std::getline(cases, line); ++count) {
    const Value test_case = parse_json(line);
    if (kExceptions.contains(to_text(test_case["name"]))) {
      EXPECT_FALSE(passes(test_case, false)) << "no longer an exception: " << line;
    } else {
      EXPECT_TRUE(passes(test_case, false)) << line;
      EXPECT_TRUE(passes(test_case, true)) << line;
    }
  }
  EXPECT_EQ(count, 1355U);
}

}  // namespace
}  // namespace ebb::cel
