#include "http/form.hpp"

#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ebb/text.hpp"
#include "tests/support/errors.hpp"

namespace ebb::http {
namespace {

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

void expect_refused_form(const std::string& body, const std::string& cause) {
  const Error error = testing::error_of([&] { parse_form(body); });
  EXPECT_EQ(error.code(), "ERR_FORM_INVALID") << body.substr(0, 40);
  EXPECT_THAT(error.message(), ::testing::HasSubstr(cause));
}

/// Only what a form can tell apart: text at the leaves, and no empty list or map.
class FormMaker {
 public:
  explicit FormMaker(unsigned seed) : random_{seed} {}

  Map form() {
    Map fields;
    for (const auto& [name, value] : map(4)) {
      const bool reads_as_text =
          value.is_list() && value.as_list().size() == 1 && value.as_list()[0].is_string();
      if (!reads_as_text) fields.set(name, value);
    }
    return fields;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::string text(bool with_brackets) {
    constexpr std::array kPieces{"a", "0", " ", "+", "&", "=", "%", "%41", "é", "\r\n", ";", "#", "[", "]"};
    std::string made;
    for (std::size_t left = below(4); left > 0; --left)
      made += kPieces.at(below(kPieces.size() - (with_brackets ? 0 : 2)));
    return made;
  }

  Map map(int depth) {
    Map members;
    for (std::size_t left = 1 + below(3); left > 0; --left) {
      const std::string name = text(false) + "n";
      members.set(name, value(depth));
    }
    return members;
  }

  Value value(int depth) {
    const std::size_t shape = depth == 0 ? 0 : below(4);
    if (shape < 2) return text(true);
    if (shape == 2) return map(depth - 1);
    List items;
    for (std::size_t left = 1 + below(depth == 1 ? 12 : 3); left > 0; --left)
      items.push_back(value(depth - 1));
    return items;
  }

  std::mt19937 random_;
};

TEST(Form, ReadsEachWayOfNesting) {
  const std::initializer_list<std::pair<const char*, const char*>> cases{
      {"", "{}"},
      {"a=x+y%2B&&flag&bad=100%&%C3%A9=a=b", R"({"a": "x y+", "flag": "", "bad": "100%", "é": "a=b"})"},
      {"\xEF\xBB\xBFq=1\r\n", R"({"q": "1"})"},
      {"a=1&b=2&a=3", R"({"a": ["1", "3"], "b": "2"})"},
      {"a[]=1", R"({"a": ["1"]})"},
      {"a%5B1%5D=y&a%5B0%5D=x", R"({"a": ["x", "y"]})"},
      {"a[b][c]=1&a[b][c]=2&a[d][]=3", R"({"a": {"b": {"c": ["1", "2"]}, "d": ["3"]}})"},
      {"a[0][b]=1&a[1][b]=2&a[0][c]=3", R"({"a": [{"b": "1", "c": "3"}, {"b": "2"}]})"},
      {"a[][b]=1&a[][c]=2&a[][b]=3", R"({"a": [{"b": "1", "c": "2"}, {"b": "3"}]})"},
      {"a[][b][]=1&a[][b][]=2", R"({"a": [{"b": ["1", "2"]}]})"},
      {"a[999999999]=x&b[00]=y&c[0]=z&c[k]=w",
       R"({"a": {"999999999": "x"}, "b": {"00": "y"}, "c": {"0": "z", "k": "w"}})"},
      {"0=x", R"({"0": "x"})"},
      {"a[b=1&[c]=2&d[e]f=3&g[h[i]]=4", R"({"a[b": "1", "[c]": "2", "d[e]f": "3", "g[h[i]]": "4"})"}};
  for (const auto& [body, json] : cases) EXPECT_EQ(Value{parse_form(body)}, parse_json(json)) << body;
}

TEST(Form, RefusesTwoShapesForOneName) {
  for (const char* body :
       {"a=1&a[b]=2", "a[b]=1&a=2", "a[]=1&a[b]=2", "a[0]=1&a[]=2", "a=1&a[]=2", "a[b]=1&a[b][c]=2"})
    expect_refused_form(body, "conflicts");
}

TEST(Form, RefusesWhatIsNotUtf8) {
  for (const char* body : {"a=%E9", "%E9=a", "a=\xE9"}) expect_refused_form(body, "UTF-8");
}

TEST(Form, HoldsItsLimits) {
  EXPECT_EQ(Value{parse_form(repeated("a=1&", kMostFormFields))}["a"].as_list().size(), kMostFormFields);
  expect_refused_form(repeated("a=1&", kMostFormFields + 1), "more than 10000 fields");
  EXPECT_EQ(parse_form("a" + repeated("[b]", kMostFormDepth) + "=1").size(), 1U);
  expect_refused_form("a" + repeated("[b]", kMostFormDepth + 1) + "=1", "deeper than 32 levels");
}

TEST(Form, WritesListsAndMapsInBrackets) {
  const Value fields = parse_json(R"({"a": [1, true], "c": {"d": [null], "e": {}}, "f": [{"g": 0.5}]})");
  EXPECT_EQ(format_form(fields.as_map()), "a%5B0%5D=1&a%5B1%5D=true&c%5Bd%5D%5B0%5D=&f%5B0%5D%5Bg%5D=0.5");
}

TEST(Form, ANameCannotPassForNesting) {
  for (const char* name : {"x][y", ""})
    EXPECT_EQ(testing::error_of([&] { format_form({{"a", Map{{name, 1}}}}); }).code(),
              "ERR_HTTP_BODY_INVALID");
}

TEST(Form, ReadsBackWhatItWrites) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    const Map form = FormMaker{seed}.form();
    ASSERT_EQ(Value{parse_form(format_form(form))}, Value{form}) << "seed " << seed;
  }
}

}  // namespace
}  // namespace ebb::http
