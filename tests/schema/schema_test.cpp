#include "schema/schema.hpp"

#include <gmock/gmock.h>

#include "tests/support/errors.hpp"

namespace ebb::schema {
namespace {

using ::testing::HasSubstr;

struct Opaque : Object {
  std::string_view type_name() const override { return "opaque"; }
};
Value opaque() { return Value::object(std::make_shared<Opaque>()); }
bool any_object(const Object&) { return true; }

Schema schema_of(std::string_view json) { return Schema::compile(parse_json(json)); }
std::string faults(std::string_view schema, std::string_view value) {
  return describe(schema_of(schema).validate(parse_json(value)));
}
std::string compile_fault(std::string_view json) {
  const auto error = testing::error_of([&] { schema_of(json); });
  EXPECT_EQ(error.code(), "ERR_SCHEMA_INVALID");
  return error.message();
}

TEST(Schema, ReportsEveryFaultWithItsPath) {
  const auto schema = schema_of(R"({"required": ["id"], "additionalProperties": false,
    "properties": {"a/b": {"items": {"type": "integer", "minimum": 1}}}})");
  const auto issues = schema.validate(parse_json(R"({"a/b": ["secret", 0], "x": 1})"));
  EXPECT_EQ(
      describe(issues),
      "/ is missing required property 'id'; /a~1b/0 must be integer (got string); /a~1b/1 must be >= 1; "
      "/ must NOT have additional properties ('x' is not allowed)");
  EXPECT_EQ(issues.front().property, "id");
  EXPECT_EQ(issues.back().keyword, "additionalProperties");
  EXPECT_EQ(split_pointer(issues[1].path), (std::vector<std::string>{"a/b", "0"}));
}

TEST(Schema, ExplainsAUnionByTheBranchThatWasMeant) {
  const auto* step = R"({"oneOf": [{"required": ["if"]}, {"required": ["wait"],
    "properties": {"wait": {"type": "integer"}}}]})";
  EXPECT_EQ(faults(step, R"({"wait": "1"})"), "/wait must be integer (got string)");
  EXPECT_EQ(faults(step, "{}"),
            "/ must match exactly one schema in oneOf: it is missing required property 'if', or is missing "
            "required property 'wait'");
}

TEST(Schema, ComparesLargeIntegersAndDecimalsExactly) {
  EXPECT_FALSE(schema_of(R"({"maximum": 9007199254740992})").accepts(9007199254740993));
  EXPECT_FALSE(schema_of(R"({"multipleOf": 2})").accepts(9007199254740993));
  EXPECT_TRUE(schema_of(R"({"multipleOf": 0.01})").accepts(19.99));
  EXPECT_FALSE(schema_of(R"({"multipleOf": 0.01})").accepts(19.991));
}

TEST(Schema, AssertsFormats) {
  const std::vector<std::array<const char*, 3>> cases{
      {"date", "2024-02-29", "2023-02-29"},
      {"time", "23:59:60.5+01:00", "24:00:00Z"},
      {"date-time", "2024-01-02T03:04:05Z", "2024-01-02T03:04:05"},
      {"duration", "P1DT2H", "P1DT"},
      {"email", "a.b+c@example.org", "a..b@example.org"},
      {"hostname", "a-b.example", "-a.example"},
      {"ipv4", "127.0.0.1", "127.0.0.256"},
      {"ipv6", "::1", ":::1"},
      {"uri", "https://example.org/a?b#c", "/a"},
      {"uri-reference", "/a", "a b"},
      {"uuid", "123e4567-e89b-12d3-a456-426614174000", "123e4567"},
      {"json-pointer", "/a~1b", "/a~2"},
      {"relative-json-pointer", "1/a", "/a"},
      {"regex", "^a+$", "(a"}};
  for (const auto& [format, good, bad] : cases) {
    const auto schema = Schema::compile(Map{{"format", format}});
    EXPECT_TRUE(schema.accepts(good)) << format;
    EXPECT_FALSE(schema.accepts(bad)) << format;
  }
}

TEST(Schema, ReadsEcmaScriptEscapesInPatterns) {
  EXPECT_TRUE(Schema::compile(Map{{"pattern", R"(^(?<e>\u00e9)\u{e9}\\u$)"}}).accepts("éé\\u"));
}

TEST(Schema, RefusesAMalformedSchemaAtItsPath) {
  EXPECT_THAT(compile_fault(R"({"properties": {"a": {"type": "strng"}}})"), HasSubstr("/properties/a/type"));
  EXPECT_THAT(compile_fault(R"({"required": true})"), HasSubstr("/required must be a list"));
  EXPECT_THAT(compile_fault(R"({"items": 3})"), HasSubstr("/items must be a schema"));
  EXPECT_THAT(compile_fault(R"({"minLength": -1})"), HasSubstr("/minLength must be >= 0"));
  EXPECT_THAT(compile_fault(R"x({"pattern": "(?=a"})x"), HasSubstr("is not a pattern"));
  EXPECT_THAT(compile_fault(R"({"$ref": "#/$defs/gone"})"), HasSubstr("'#/$defs/gone'"));
  EXPECT_THAT(compile_fault(R"({"$ref": "#"})"), HasSubstr("back to itself"));
  EXPECT_THAT(compile_fault(R"({"x-telo-type": "Telo.Byte"})"), HasSubstr("Telo.Byte;"));
}

TEST(Schema, AsksOnceForEachOutsideDocument) {
  int asked = 0;
  const auto resolve = [&](std::string_view uri) {
    ++asked;
    EXPECT_EQ(uri, "telo://Self/Tree");
    return parse_json(R"({"type": "array", "items": {"$ref": "telo://Self/Tree"}})");
  };
  const auto schema = Schema::compile(Map{{"$ref", "telo://Self/Tree"}}, {.resolve_uri = resolve});
  EXPECT_TRUE(schema.accepts(parse_json("[[], [[]]]")));
  EXPECT_FALSE(schema.accepts(parse_json("[[1]]")));
  EXPECT_EQ(asked, 1);
}

TEST(Schema, ResolvesAnObjectInASchemasPlace) {
  const auto tree = opaque();
  const auto resolve = [&](const Value&) { return Value{Map{{"type", "array"}, {"items", tree}}}; };
  const auto schema = Schema::compile(tree, {.resolve_object = resolve});
  EXPECT_TRUE(schema.accepts(parse_json("[[]]")));
  EXPECT_FALSE(schema.accepts(parse_json("[[1]]")));
}

TEST(Schema, KnowsTelosValueTypes) {
  const auto bytes = schema_of(R"({"x-telo-type": "Telo.Bytes"})");
  EXPECT_TRUE(bytes.accepts(Value::bytes("a")));
  EXPECT_FALSE(bytes.accepts("a"));
  EXPECT_TRUE(schema_of(R"({"items": {"type": "string", "x-telo-type": {"name": "Telo.Stream"}}})")
                  .accepts(List{opaque()}));
  EXPECT_TRUE(schema_of(R"({"type": "string", "x-telo-ref": "Telo.Invocable"})").accepts(opaque()));
  EXPECT_FALSE(schema_of(R"({"type": "string"})").accepts(opaque()));
}

TEST(Schema, APlaceholderPassesWhereverSomeValueCould) {
  const Value config = Map{{"a", opaque()}};
  for (const auto* json :
       {R"({"properties": {"a": {"type": "integer"}}})",
        R"({"not": {"properties": {"a": {"type": "integer"}}}})",
        R"({"oneOf": [{"properties": {"a": {"const": 1}}}, {"properties": {"a": {"const": 2}}}]})",
        R"({"if": {"properties": {"a": {"const": 1}}}, "then": false})", R"({"enum": [{"a": 1}]})"}) {
    EXPECT_EQ(describe(schema_of(json).validate(config, any_object)), "") << json;
  }
  EXPECT_EQ(schema_of(R"({"required": ["b"]})").validate(config, any_object).size(), 1U);
  EXPECT_EQ(schema_of(R"({"not": {"required": ["a"]}})").validate(config, any_object).size(), 1U);
}

TEST(Schema, RefusesEndlessRecursionEvenUnderNot) {
  const auto schema =
      schema_of(R"({"not": {"$ref": "#/$defs/a"}, "$defs": {"a": {"allOf": [{"$ref": "#/$defs/a"}]}}})");
  EXPECT_FALSE(schema.accepts(1));
  EXPECT_EQ(schema.validate(1).at(0).keyword, "limit");
}

TEST(Schema, FindsDuplicatesInALongListAndBoundsItsIssues) {
  List list;
  for (int i = 0; i < 20'000; ++i) list.push_back(Map{{"a", i}, {"b", 0}});
  const auto unique = schema_of(R"({"uniqueItems": true})");
  EXPECT_TRUE(unique.accepts(list));
  list.push_back(Map{{"b", 0.0}, {"a", 7.0}});
  EXPECT_THAT(describe(unique.validate(list)), HasSubstr("items 7 and 20000"));
  EXPECT_EQ(schema_of(R"({"items": false})").validate(list).size(), kMaxIssues);
}

TEST(SchemaPrepare, FillsOnlyAbsentPropertiesAndLeavesTheCallersValue) {
  const auto schema = schema_of(R"({"properties": {"kept": {"default": 1},
    "rows": {"items": {"properties": {"n": {"$ref": "#/$defs/n"}}}},
    "nested": {"default": {}, "properties": {"deep": {"default": true}}}},
    "anyOf": [{"properties": {"never": {"default": 1}}}], "$defs": {"n": {"default": 5}}})");
  const auto given = parse_json(R"({"kept": null, "rows": [{}, {"n": 1}]})");
  EXPECT_EQ(to_json(schema.prepare(given)),
            R"({"kept":null,"rows":[{"n":5},{"n":1}],"nested":{"deep":true}})");
  EXPECT_EQ(to_json(given), R"({"kept":null,"rows":[{},{"n":1}]})");
}

TEST(SchemaPrepare, NormalisesDeclaredNumbersWithoutLosingDigits) {
  EXPECT_TRUE(schema_of(R"({"type": "integer"})").prepare(2.0).is_int());
  EXPECT_TRUE(schema_of(R"({"anyOf": [{"type": "null"}, {"type": "integer"}]})").prepare(2.0).is_int());
  EXPECT_TRUE(schema_of(R"({"type": "integer"})").prepare(1e30).is_double());
  EXPECT_TRUE(schema_of(R"({"type": "number"})").prepare(2).is_double());
  EXPECT_TRUE(schema_of(R"({"type": "number"})").prepare(9007199254740993).is_int());
}

TEST(SchemaPrepare, CoercesTextOnlyWhenAskedAndWhenItAllParses) {
  const auto schema = schema_of(R"({"properties": {"n": {"type": "integer"}, "bad": {"type": "integer"},
    "on": {"type": "boolean"}, "ids": {"type": "array", "items": {"type": "integer"}}, "s": {"type": "string"},
    "u": {"anyOf": [{"type": "boolean"}, {"type": "number"}]}}})");
  const auto query = parse_json(R"({"n": "7", "bad": "7x", "on": "true", "ids": "3", "s": "1", "u": "1.5"})");
  EXPECT_EQ(schema.prepare(query), query);
  EXPECT_EQ(to_json(schema.prepare(query, {.coerce_types = true})),
            R"({"n":7,"bad":"7x","on":true,"ids":[3],"s":"1","u":1.5})");
}

TEST(SchemaPrepare, CoercesEveryScalarAndListsOfOne) {
  const std::vector<std::array<const char*, 3>> cases{
      {"string", "5", R"("5")"},    {"string", "null", R"("")"}, {"integer", "true", "1"},
      {"integer", "1.5", "1.5"},    {"boolean", "0", "false"},   {"boolean", "2", "2"},
      {"null", "false", "null"},    {"array", "5", "[5]"},       {"integer", R"(["5"])", "5"},
      {"string", "[1,2]", "[1,2]"}, {"object", "[{}]", "[{}]"},  {"string", "{}", "{}"}};
  for (const auto& [type, given, expected] : cases) {
    const auto prepared =
        Schema::compile(Map{{"type", type}}).prepare(parse_json(given), {.coerce_types = true});
    EXPECT_EQ(to_json(prepared), expected) << type << " from " << given;
  }
}

TEST(SchemaPrepare, DropsForbiddenMembersOnlyWhenAsked) {
  const auto schema =
      schema_of(R"({"additionalProperties": false, "properties": {"open": {}, "n": {"default": 1}}})");
  const auto body = parse_json(R"({"x": 1, "open": {"y": 2}})");
  EXPECT_EQ(to_json(schema.prepare(body, {.drop_forbidden = true})), R"({"open":{"y":2},"n":1})");
  EXPECT_EQ(schema.prepare(body)["x"], 1);
}

}  // namespace
}  // namespace ebb::schema
