#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cel/interpolation.hpp"
#include "cel/references.hpp"
#include "tests/cel/evaluating.hpp"

namespace ebb::cel {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string syntax_error_in(std::string_view source) {
  try {
    parse(source);
  } catch (const SyntaxError& error) {
    return std::to_string(error.offset()) + ": " + error.message();
  }
  return "no error";
}

std::vector<std::string> chains_in(std::string_view source) {
  std::vector<std::string> chains;
  for (const MemberChain& chain : member_chains(parse(source))) {
    chains.push_back(fmt::format("{}", fmt::join(chain.names, "/")));
  }
  return chains;
}

std::string bracketed_parts(std::string_view text) {
  std::string shown;
  for (const TextPart& part : split_interpolations(text)) {
    EXPECT_EQ(text.substr(part.offset, part.text.size()), part.text);
    shown.append(part.is_expression ? "<" : "[").append(part.text).append(part.is_expression ? ">" : "]");
  }
  return shown;
}

TEST(Syntax, AnErrorGivesItsOffsetAndCause) {
  EXPECT_EQ(syntax_error_in("a +"), "3: expected a value, but found the end of the expression");
  EXPECT_EQ(syntax_error_in("f(a b)"), "4: expected ')', but found 'b'");
  EXPECT_EQ(syntax_error_in("a = 1"), "2: unexpected character \"=\"; did you mean '=='?");
  EXPECT_EQ(syntax_error_in("1 + 'abc"), "4: this string is not closed on its line");
  EXPECT_THAT(syntax_error_in(R"('a\d')"), HasSubstr("2: invalid escape"));
  EXPECT_THAT(syntax_error_in(R"('\ud800')"), HasSubstr("1: invalid escape"));
  EXPECT_THAT(syntax_error_in("'\\"), HasSubstr("1: invalid escape"));
  EXPECT_THAT(syntax_error_in("9223372036854775808"), HasSubstr("too large for an int"));
  EXPECT_THAT(syntax_error_in("has(a)"), HasSubstr("has() takes one field"));
  EXPECT_THAT(syntax_error_in("a.map(1, 2)"), HasSubstr("6: the first argument of map()"));
  EXPECT_THAT(syntax_error_in("namespace"), HasSubstr("reserved word"));
  EXPECT_THAT(syntax_error_in(""), HasSubstr("expected a value"));
}

TEST(Syntax, TakesCommentsCrlfAndTrailingCommas) {
  EXPECT_EQ(evaluated("[1, // one\r\n 2,\r\n].size() + {'a': 1,}.a // done"), 3);
}

TEST(Syntax, RefusesWhatIsPastItsLimitsAndRunsWhatIsAtThem) {
  EXPECT_EQ(evaluated(repeated("(", kMaxNesting - 1) + "1" + repeated(")", kMaxNesting - 1)), 1);
  EXPECT_EQ(evaluated("x" + repeated("+x", kMaxTreeHeight - 1), {{"x", 1}}), kMaxTreeHeight);
  EXPECT_EQ(evaluated(repeated("x||", 5000) + "!x", {{"x", false}}), true);
  for (const char* opener : {"(", "[", "{", "f(", "a[", "a?b:"}) {
    EXPECT_THAT(syntax_error_in(repeated(opener, 20'000)), HasSubstr("nested more than 100 deep")) << opener;
  }
  for (const char* link : {"a+", "!", "a.", "-"}) {
    EXPECT_THAT(syntax_error_in(repeated(link, 20'000) + "a"), HasSubstr("more than 250 operations")) << link;
  }
  EXPECT_THAT(syntax_error_in(repeated(" ", kMaxSourceBytes) + "1"), HasSubstr("longer than"));
}

TEST(References, ChainsFollowNamesAndStopAtComputedKeys) {
  EXPECT_THAT(chains_in("resources.db['url'] + a.?b.c.orValue(d[e.f].g) + string(has(h.i))"),
              ElementsAre("resources/db/url", "a/b/c", "d", "e/f", "h/i"));
}

TEST(References, AMacroHidesItsVariableOnlyInsideItself) {
  EXPECT_THAT(chains_in("x.a.map(x, x.b + y) + cel.bind(y, y.c, y.d) + [optional.of(x)]"),
              ElementsAre("x/a", "y", "y/c", "x"));
  EXPECT_THAT(free_variables(parse("b.x + a + b.y")), ElementsAre("b", "a"));
}

TEST(References, FindsNondeterministicCalls) {
  const Ast ast = parse("[uuidv4(), uuidv5(a, b), size(nowIso('UTC'))]");
  std::vector<std::string_view> calls;
  for (const Node* call : nondeterministic_calls(ast)) calls.push_back(ast.source_of(*call));
  EXPECT_THAT(calls, ElementsAre("uuidv4()", "nowIso('UTC')"));
}

TEST(Interpolation, SplitsAtTheCloserThatEndsTheExpression) {
  EXPECT_EQ(bracketed_parts("a ${{ x }}${{y}} b"), "[a ]<x><y>[ b]");
  EXPECT_EQ(bracketed_parts("${{ {'a': {'b': '}}'}} }}!"), "<{'a': {'b': '}}'}}>[!]");
  EXPECT_EQ(bracketed_parts(R"({"n":${{ n }}})"), R"([{"n":]<n>[}])");
  EXPECT_EQ(bracketed_parts("${{ it's }} ${{ b }}"), "<it's>[ ]<b>");
  EXPECT_EQ(bracketed_parts("${{}} ${{ open"), "[${{}} ${{ open]");
}

TEST(Interpolation, OnlyBlanksMaySurroundASoleExpression) {
  const auto parts = split_interpolations(" ${{ x }}\r\n");
  EXPECT_EQ(sole_expression(parts), &parts[1]);
  for (const char* text : {"x", "", "${{ a }} ${{ b }}", "${{ a }}."}) {
    EXPECT_EQ(sole_expression(split_interpolations(text)), nullptr) << text;
  }
}

TEST(Interpolation, SpellsValues) {
  std::string text;
  append_interpolated(text,
                      List{nullptr, "a", 2.0, true, List{1, 2}, Map{{"k", "v"}}, -HUGE_VAL, Timestamp{}});
  EXPECT_EQ(text, R"(,a,2,true,1,2,{"k":"v"},-Infinity,1970-01-01T00:00:00Z)");
}

}  // namespace
}  // namespace ebb::cel
