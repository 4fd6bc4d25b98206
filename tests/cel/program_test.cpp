#include <thread>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cel/evaluating.hpp"

namespace ebb::cel {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

Program with_constants(std::string_view source) {
  Environment environment;
  environment.define_constant("secrets", Map{{"key", "hunter2-hunter2"}, {"n", 2}});
  environment.define_slot("x", 0);
  return compile(parse(source), environment);
}

TEST(Program, FoldsWhatIsConstantAndPure) {
  for (const char* source : {"secrets.n * 3", "[1, 2, 3].map(i, i * secrets.n)[2]", "true ? 6 : x",
                             "has(secrets.other) ? secrets.other : 6", "secrets.?other.orValue(6)"}) {
    const Program program = with_constants(source);
    ASSERT_NE(program.constant(), nullptr) << source;
    EXPECT_EQ(*program.constant(), 6) << source;
  }
  for (const char* source : {"x + 1", "[uuidv4()]", "[1].map(i, x)", "1 / 0"}) {
    EXPECT_EQ(with_constants(source).constant(), nullptr) << source;
  }
}

TEST(Program, AnUnknownNameFailsOnlyIfItIsEvaluated) {
  EXPECT_EQ(evaluated("x ? 1 : missing", {{"x", true}}), 1);
  const Error error = failure_of("x ? 1 : missing", {{"x", false}});
  EXPECT_EQ(error.code(), "ERR_CEL_EVALUATION");
  EXPECT_EQ(error.message(), "Unknown variable: missing (in `x ? 1 : missing`)");
}

TEST(Program, AnEmptySlotIsAnUnknownName) {
  const Value* empty = nullptr;
  EXPECT_THAT(testing::error_of([&] { with_constants("x").evaluate({&empty, 1}); }).message(),
              HasSubstr("Unknown variable: x"));
  EXPECT_THAT(testing::error_of([] { with_constants("x").evaluate(); }).message(),
              HasSubstr("Unknown variable: x"));
}

TEST(Program, AnErrorQuotesNoValue) {
  for (const char* source : {"{'a': 1}[secrets.key]", "int(secrets.key)", "'a'.matches('(' + secrets.key)",
                             "timestamp(secrets.key)", "parseJson(secrets.key)",
                             "hmac(secrets.key, 'a', 'b')", "nowIso(secrets.key)", "secrets.key + 1"}) {
    const Error error = testing::error_of([&] { with_constants(source).evaluate(); });
    EXPECT_THAT(error.message(), Not(HasSubstr("hunter2"))) << source;
  }
}

TEST(Program, AnIntWithADoubleGivesADouble) {
  const Value sum = evaluated("x + 1.0", {{"x", 2}});
  EXPECT_TRUE(sum.is_double());
  EXPECT_EQ(sum, 3);
  EXPECT_EQ(evaluated("[x / 2.0, x / 2, 0.5 * x]", {{"x", 3}}), (List{1.5, 1, 1.5}));
  EXPECT_THAT(failure_of("x % 2", {{"x", 3.0}}).message(), HasSubstr("no such overload: double % int"));
}

TEST(Program, PresenceAndOptionalsLookThroughNull) {
  const Map names{{"a", Map{{"none", nullptr}, {"list", List{7}}}}};
  EXPECT_EQ(evaluated("[has(a.none), has(a.none.x), has(a.other)]", names), (List{true, false, false}));
  EXPECT_EQ(evaluated("[a.none.?x.orValue(1), a.?none.x.orValue(2), a.?none.orValue(3)]", names),
            (List{1, 2, nullptr}));
  EXPECT_EQ(evaluated("a.?other.or(a.list[?size(a) - 2]).optMap(n, n + 1).value()", names), 8);
  EXPECT_THAT(failure_of("has(a.other.x)", names).message(), HasSubstr("No such key: other"));
  EXPECT_THAT(failure_of("a.list[1]", names).message(), HasSubstr("1 is not an index of a list of 1"));
}

TEST(Program, AResultOutlivesTheTemporariesThatItCameFrom) {
  const Map names{{"s", "long enough to be on the heap"}};
  const Value expected = "long enough to be on the heap!";
  for (const char* source : {"cel.bind(m, {'k': s + '!'}, m.k)", "[s + '!'].map(t, {'k': t})[0].k",
                             "optional.of([s + '!']).optMap(l, l[0]).value()", "[s][0] + ['!', s][0]"}) {
    EXPECT_EQ(evaluated(source, names), expected) << source;
  }
}

TEST(Program, InnerVariablesHideOuterOnes) {
  EXPECT_EQ(evaluated("[1, 2].map(a, [10].map(b, cel.bind(a, a + b, a + x))[0] + a)", {{"x", 100}, {"a", 0}}),
            (List{112, 114}));
}

TEST(Program, RunawayExpressionsAreStoppedAndNothingAbsorbsThat) {
  const Map names{{"n", 1'000'000'000'000}, {"s", repeated("x", 1U << 20U)}};
  const auto with_s_doubled_often = [](const char* use) {
    return repeated("cel.bind(s, [s, s], ", 60).append(use).append(60, ')');
  };
  for (const std::string& source : std::vector<std::string>{
           "size(range(n)) > 0 || true", "range(100000).all(i, s.startsWith('x'))", with_s_doubled_often("s"),
           with_s_doubled_often("s == s"), with_s_doubled_often("json(s)"), "join(range(1000), s)"}) {
    EXPECT_EQ(failure_of(source, names).code(), "ERR_CEL_LIMIT") << source;
  }
}

TEST(Program, ThreadsShareOne) {
  const Program program = with_constants("regexReplace(secrets.key, '2', string(x))");
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int id = 0; id < 4; ++id) {
    threads.emplace_back([&program, id] {
      const Value x = id;
      const Value* slot = &x;
      const std::string expected = fmt::format("hunter{0}-hunter{0}", id);
      for (int i = 0; i < 200; ++i) EXPECT_EQ(program.evaluate({&slot, 1}), expected);
    });
  }
}

}  // namespace
}  // namespace ebb::cel
