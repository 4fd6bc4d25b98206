#include "schema/projection.hpp"

#include <gtest/gtest.h>

namespace ebb::schema {
namespace {

std::string projected(std::string_view schema, std::string_view value) {
  return to_json(Projection{parse_json(schema)}(parse_json(value)));
}

TEST(Projection, KeepsOtherMembersOnlyWhereTheSchemaAdmitsThem) {
  EXPECT_EQ(projected(R"({"type": "object"})", R"({"a": 1})"), "{}");
  EXPECT_EQ(projected(R"({"type": "object", "additionalProperties": true})", R"({"a": {"b": 1}})"),
            R"({"a":{"b":1}})");
  EXPECT_EQ(projected(R"({"patternProperties": {"^x": {}}})", R"({"a": 1, "xa": 2})"), R"({"xa":2})");
  EXPECT_EQ(projected(R"({"type": "array"})", R"([{"a": 1}])"), R"([{"a":1}])");
}

TEST(Projection, FollowsReferencesAndTheBranchesThatApply) {
  constexpr std::string_view kSchema = R"({
    "allOf": [{"properties": {"next": {"$ref": "#"}}}],
    "oneOf": [{"required": ["cat"], "properties": {"cat": {}}},
              {"required": ["dog"], "properties": {"dog": {}, "lead": {}}}]})";
  EXPECT_EQ(projected(kSchema, R"({"cat": 1, "lead": 2, "next": {"dog": 3, "lead": 4, "chip": 5}})"),
            R"({"cat":1,"next":{"dog":3,"lead":4}})");
}

}  // namespace
}  // namespace ebb::schema
