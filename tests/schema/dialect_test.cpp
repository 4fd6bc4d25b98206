// What JSON Schema 2020-12 adds to draft 7, and that draft 7 stays as it is.
#include <gmock/gmock.h>

#include "ebb/error.hpp"
#include "schema/schema.hpp"

namespace ebb::schema {
namespace {

Schema of_declared_dialect(std::string_view text) {
  const Value document = parse_json(text);
  return Schema::compile(document, {.dialect = declared_dialect(document)});
}

void expect_verdicts(std::string_view text, std::string_view valid, std::string_view invalid) {
  SCOPED_TRACE(text);
  const Schema schema = of_declared_dialect(text);
  for (const auto& [values, is_valid] : {std::pair{parse_json(valid), true}, {parse_json(invalid), false}}) {
    for (const Value& value : values.as_list()) {
      EXPECT_EQ(schema.accepts(value), is_valid) << value;
      EXPECT_EQ(schema.validate(value).empty(), is_valid) << value;
    }
  }
}

std::string refusal_of_dialect(std::string_view text) {
  try {
    of_declared_dialect(text);
  } catch (const Error& error) {
    return error.message();
  }
  return "compiled";
}

TEST(Dialect2020, ItemsFollowPrefixItems) {
  expect_verdicts(R"({"prefixItems": [{"type": "string"}], "items": {"type": "integer"}})",
                  R"([[], ["a"], ["a", 1, 2]])", R"([[1], ["a", "b"]])");
}

TEST(Dialect2020, ContainedItemsAreCounted) {
  expect_verdicts(R"({"contains": {"const": 1}, "minContains": 2, "maxContains": 3})",
                  "[[1, 0, 1], [1, 1, 1]]", "[[], [1, 0], [1, 1, 1, 1]]");
  expect_verdicts(R"({"contains": {"const": 1}, "minContains": 0, "maxContains": 1})", "[[], [0]]",
                  "[[1, 1]]");
}

TEST(Dialect2020, DependentSchemasApplyToTheWholeMap) {
  expect_verdicts(R"({"dependentSchemas": {"card": {"required": ["cvc"]}}})",
                  R"([{}, {"card": 1, "cvc": 2}])", R"([{"card": 1}])");
}

TEST(Dialect2020, KeywordsBesideARefCount) {
  expect_verdicts(
      R"({"$defs": {"n": {"$anchor": "whole", "type": "integer"}}, "$ref": "#whole", "minimum": 3})", "[3]",
      R"([2, 3.5, "x"])");
  expect_verdicts(
      R"({"$id": "https://example.org/a", "$ref": "b", "$defs": {"b": {"$id": "b", "const": 1}}})", "[1]",
      "[2]");
  const Schema schema = of_declared_dialect(
      R"({"$defs": {"n": {"default": 4}}, "properties": {"size": {"$ref": "#/$defs/n", "minimum": 1}}})");
  EXPECT_EQ(schema.prepare(Map{})["size"], 4);
}

TEST(Dialect2020, UnevaluatedPropertiesSeeThroughTheBranchesThatHold) {
  expect_verdicts(R"({"$defs": {"a": {"properties": {"a": true}}}, "$ref": "#/$defs/a",
                      "anyOf": [{"properties": {"b": {"const": 1}}}, {"properties": {"c": {"const": 1}}}],
                      "if": {"required": ["d"], "properties": {"d": true}}, "then": {"properties": {"e": true}},
                      "dependentSchemas": {"a": {"patternProperties": {"^x": true}}},
                      "not": {"required": ["z"], "properties": {"f": true}}, "unevaluatedProperties": false})",
                  R"([{"a": 0, "x1": 0}, {"b": 1, "c": 1}, {"d": 0, "e": 0}])",
                  R"([{"x1": 0}, {"b": 1, "c": 2}, {"e": 0}, {"f": 0}])");
}

TEST(Dialect2020, AnInnerUnevaluatedSeesNoOuterKeywordAndLeavesNothing) {
  expect_verdicts(R"({"properties": {"a": true}, "allOf": [{"unevaluatedProperties": {"type": "integer"}}],
                      "unevaluatedProperties": false})",
                  R"([{"a": 1, "b": 2}])", R"([{"a": "x"}])");
}

TEST(Dialect2020, UnevaluatedItemsLeaveOutTheLeadingAndTheContained) {
  expect_verdicts(R"({"allOf": [{"prefixItems": [true]}], "contains": {"type": "string"},
                      "unevaluatedItems": {"type": "null"}})",
                  R"([[1, "a", null, "b"]])", R"([[1, "a", 2]])");
}

TEST(Dialect2020, NestedUnevaluatedPropertiesAreCheckedOnce) {
  Value deep = Map{};
  for (int level = 0; level < 40; ++level) deep = Map{{"next", deep}};
  EXPECT_TRUE(of_declared_dialect(
                  R"({"anyOf": [{"properties": {"next": {"$ref": "#"}}}], "unevaluatedProperties": false})")
                  .accepts(deep));
}

TEST(Dialect2020, WhatIsNotImplementedIsNamed) {
  using testing::HasSubstr;
  EXPECT_THAT(refusal_of_dialect(R"({"items": {"$dynamicRef": "#a"}})"), HasSubstr("/items/$dynamicRef"));
  EXPECT_THAT(refusal_of_dialect(R"({"items": [true]})"), HasSubstr("prefixItems"));
  EXPECT_THAT(refusal_of_dialect(R"({"$schema": "http://json-schema.org/draft-04/schema#"})"),
              HasSubstr("draft-04"));
}

TEST(Dialect2020, Draft7KeepsItsMeaning) {
  expect_verdicts(R"({"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"const": 1}]})",
                  "[[1, 2]]", "[[2]]");
  const Value document = parse_json(R"({"$schema": "https://json-schema.org/draft/2020-12/schema",
                                        "prefixItems": [false], "unevaluatedItems": false})");
  EXPECT_TRUE(Schema::compile(document).accepts(List{1, 2}));
}

}  // namespace
}  // namespace ebb::schema
