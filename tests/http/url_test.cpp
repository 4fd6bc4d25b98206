#include "http/url.hpp"

#include <gtest/gtest.h>

#include "http/headers.hpp"
#include "tests/support/errors.hpp"

namespace ebb::http {
namespace {

TEST(Url, ReadsAQuery) {
  const Map expected{{"a", "x y+"}, {"b", List{"1", "2", "3"}}, {"flag", ""}, {"bad", "%zz"}, {"é", "a=b"}};
  EXPECT_EQ(Value{parse_query("a=x+y%2B&b=1&b=2&&b=3&flag&bad=%zz&%C3%A9=a=b")}, Value{expected});
}

TEST(Url, AValueStaysOneParameter) {
  const Map parameters{{"q&r", "a b&c=d#e%20+é\r\n"}};
  EXPECT_EQ(format_query(parameters), "q%26r=a+b%26c%3Dd%23e%2520%2B%C3%A9%0D%0A");
  EXPECT_EQ(Value{parse_query(format_query(parameters))}, Value{parameters});
}

TEST(Url, EscapesWhatPeopleLeaveBare) {
  const Url url = Url::parse("HTTP://me:pw@[::1]:81/a b/100%/%41?x[]=\r\n#part");
  EXPECT_EQ(url.text, "HTTP://me:pw@[::1]:81/a%20b/100%25/%41?x%5B%5D=");
  EXPECT_EQ(url.redacted(), "http://[::1]:81/a%20b/100%25/%41");
}

TEST(Url, ResolvesARedirect) {
  const Url base = Url::parse("https://one.test/a/b?q=1");
  EXPECT_EQ(base.resolve("../c?r").text, "https://one.test/c?r");
  EXPECT_EQ(base.resolve("//two.test/d").text, "https://two.test/d");
}

TEST(Url, RefusesAllButHttp) {
  for (const char* text :
       {"", "/path", "ftp://one.test/", "http:///", "http://a b/", "http://one.test:99999/"}) {
    EXPECT_EQ(ebb::testing::error_of([&] { Url::parse(text); }).code(), "ERR_HTTP_URL_INVALID") << text;
  }
}

TEST(HttpDate, ReadsWhatItWrites) {
  EXPECT_EQ(format_date(784111777), "Sun, 06 Nov 1994 08:49:37 GMT");
  EXPECT_EQ(parse_date("Sun, 06 Nov 1994 08:49:37 GMT"), 784111777);
  EXPECT_EQ(parse_date("soon"), std::nullopt);
}

}  // namespace
}  // namespace ebb::http
