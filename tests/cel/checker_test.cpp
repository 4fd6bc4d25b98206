#include "cel/checker.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cel/typing_rules.hpp"
#include "tests/cel/evaluating.hpp"

namespace ebb::cel {
namespace {

constexpr std::string_view kNamesInScope = R"({"properties": {
  "any": {},
  "index": {"type": "integer"},
  "error": {"type": ["object", "null"], "properties": {"code": {"type": "string"}}},
  "request": {"type": "object", "properties": {
    "body": {"x-telo-type": {"name": "Telo.Stream", "of": "Telo.Bytes"}},
    "user": {"properties": {"name": {"type": "string"}}},
    "headers": {"properties": {"host": {}}, "additionalProperties": true},
    "tree": {"$ref": "#/$defs/Tree"},
    "linked": {"$ref": "#/$defs/Linked"}}}},
  "$defs": {
    "Tree": {"additionalProperties": false, "properties": {"left": {"$ref": "#/$defs/Tree"}}},
    "Linked": {"properties": {"id": {}}}}})";

std::string issues_in(std::string_view source) {
  Types types;
  std::string all;
  for (const Issue& issue : check_types(parse(source), types.from_schema(parse_json(kNamesInScope))).issues) {
    all += issue.code + " " + issue.message + ";";
  }
  return all;
}

void expect_issue(std::string_view source, const std::string& expected) {
  EXPECT_THAT(issues_in(source), ::testing::HasSubstr(expected)) << source;
}

std::string conflict_between(std::string_view produced, std::string_view wanted) {
  Types types;
  return find_conflict(types.from_schema(parse_json(produced)), types.from_schema(parse_json(wanted)))
      .value_or("none");
}

TEST(Checker, AcceptsWhatMayWork) {
  for (const char* source :
       {"any.a[0].b + 1", "request.headers.other", "request.linked.other", "request.user[any]",
        "request.body", "request.user.?age.orValue(1)", "has(request.user.age) ? request.user.age : 0",
        "index * 0.5", "'age' in request.user && request.user['age'] > 1",
        "any.map(request, request.whatever)", "index == null", "cel.bind(n, 1, n + index)",
        "type(any) in [int, google.protobuf.Duration]", "index > 0 ? 'a' : null",
        "error != null && error.code == 'X'", "error == null || any || error.code == 'X'",
        "!(null == error) ? error.code : ''", "has(error.code) ? error.code : ''",
        "error.?code.orValue('')"}) {
    EXPECT_EQ(issues_in(source), "") << source;
  }
}

TEST(Checker, FindsUnknownNamesAndFields) {
  expect_issue("reqest.user",
               "CEL_UNKNOWN_FIELD 'reqest' is not defined (available: any, error, index, request)");
  expect_issue("!request.user.nmae", "'request.user.nmae' is not defined (available: name)");
  expect_issue("[1].map(i, {'k': request['usr']})", "'request.usr' is not defined");
  expect_issue("has(request.usr.name)", "'request.usr' is not defined");
  expect_issue("request.tree.left.left.right", "'request.tree.left.left.right' is not defined");
  expect_issue("request.body[0]", "CEL_UNKNOWN_FIELD 'request.body' yields a stream");
}

TEST(Checker, AGuardCoversOnlyWhatItDecides) {
  for (const char* source :
       {"error.code", "error == null && error.code == ''", "error != null ? '' : error.code",
        "(error != null || any) && error.code == ''", "[error != null && any, error.code]"}) {
    expect_issue(source, "CEL_NULLABLE_ACCESS 'error' may be null");
  }
}

TEST(Checker, FindsWrongTypes) {
  expect_issue("'n' + index", "CEL_TYPE_ERROR no such overload: string + int");
  expect_issue("size(any) == 'a'", "no such overload: int == string");
  expect_issue("index ? 1 : 2", "a condition must be bool, got 'int'");
  expect_issue("any.filter(x, 1)", "a condition must be bool");
  expect_issue("index.all(x, true)", "must be list|map, got 'int'");
  expect_issue("index.value", "'index' is of type int");
  expect_issue("upper(index)",
               "found no matching overload for 'upper(int)'. Registered: upper(string): string");
  expect_issue("any.startsWith()", "found no matching overload for 'dyn.startsWith()'");
  expect_issue("cel.bind(s, 'a', -s)", "the operand of - must be int|double");
  expect_issue("'a'.orValue(1)", "must be optional");
}

TEST(Checker, ExplainsEveryBadCall) {
  expect_issue("now()", "CEL_UNKNOWN_FUNCTION there is no function `now`; the closest: `nowIso`");
  expect_issue("now() + any.shout()", "there is no method `shout`");
  expect_issue("startsWith(any + 'a', 'b')",
               "is a method, not a global function; write (any + 'a').startsWith('b')");
  expect_issue("any.a.upper()",
               "CEL_WRONG_CALL_FORM `upper` is a global function, not a method; write upper(any.a)");
}

TEST(Checker, ComparesDeclaredTypes) {
  const char* bytes = R"({"x-telo-type": {"name": "Telo.Stream", "of": "Telo.Bytes"}})";
  EXPECT_EQ(conflict_between(R"({"x-telo-type": {"name": "Telo.Stream", "of": {"type": "string"}}})", bytes),
            "<of>: type mismatch: source is 'string', target expects 'Telo.Bytes'");
  EXPECT_EQ(conflict_between(R"({"x-telo-type": "Telo.Stream"})", bytes), "none");
  EXPECT_EQ(
      conflict_between(R"({"type": "integer"})", R"({"anyOf": [{"type": "number"}, {"type": "null"}]})"),
      "none");
  EXPECT_EQ(conflict_between(R"({"properties": {"a": {}}})", R"({"properties": {}, "required": ["b"]})"),
            "/b: required by target but missing from source");
  const char* endless = R"({"$ref": "#/$defs/A", "$defs": {"A": {"items": {"$ref": "#"}}}})";
  EXPECT_EQ(conflict_between(endless, endless), "none");
}

TEST(Checker, OperatorRulesAgreeWithTheEvaluator) {
  const List samples{nullptr,           true,   2,     Value::uint(2), 0.5,       "s",
                     Value::bytes("b"), List{}, Map{}, Timestamp{},    Duration{}};
  for (const std::string symbol : {"+", "-", "*", "/", "%", "<", ">=", "in"}) {
    for (const Value& a : samples) {
      for (const Value& b : samples) {
        TypeSet actual = 0;
        try {
          actual = only(evaluated("a " + symbol + " b", {{"a", a}, {"b", b}}).type());
        } catch (const Error& error) {
          EXPECT_THAT(error.message(), ::testing::HasSubstr("no such overload"));
        }
        EXPECT_EQ(operator_result(symbol, only(a.type()), only(b.type())), actual) << a << symbol << b;
      }
    }
  }
}

}  // namespace
}  // namespace ebb::cel
