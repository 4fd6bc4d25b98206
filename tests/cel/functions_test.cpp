#include "cel/functions.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cel/evaluating.hpp"

namespace ebb::cel {
namespace {

using ::testing::HasSubstr;
using Examples = std::vector<std::pair<const char*, const char*>>;

void expect_json_results(const Examples& examples) {
  for (const auto& [source, expected] : examples) EXPECT_EQ(to_json(evaluated(source)), expected) << source;
}

TEST(Functions, EverySignatureNamesKnownTypes) {
  for (const Overload& overload : all_overloads()) {
    EXPECT_NE(overload.result, 0U) << overload.function.signature;
    for (std::size_t i = 0; i < overload.most_arguments; ++i) {
      EXPECT_NE(overload.parameters[i], 0U) << overload.function.signature;
    }
  }
}

TEST(Functions, Collections) {
  expect_json_results({
      {"[keys({'z': 1, 'a': 2}), values({'z': 1, 'a': 2})]", R"([["z","a"],[1,2]])"},
      {"join([1, 'b', null, 2.5], '+')", R"("1+b+null+2.5")"},
      {"distinct([2, '2', 2.0, null, null, [1], [1], 0.5, 0.5])", R"([2,"2",null,[1],0.5])"},
      {"reverse(flatten([1, [2, [3]]]))", "[[3],2,1]"},
      {"[sort([10, 9.5, 2]), sort([10, '9', 2]), sort([])]", R"([[2,9.5,10],[10,2,"9"],[]])"},
      {"[range(2), range(-1), enumerate(['p'])]", R"([[0,1],[],[{"index":0,"value":"p"}]])"},
      {"[slice('añob', 1, -1), slice([1, 2, 3], -2, 9), slice('ab', 2, 1), slice(b'xyz', 0, 1).hex()]",
       R"(["ño",[2,3],"","78"])"},
      {"[default(null, 1), default(0, 1), coalesce([null, false]), coalesce([])]", "[1,0,false,null]"},
  });
}

TEST(Functions, Text) {
  expect_json_results({
      {"[lower('ÉCOLE Ω'), upper('straße é'), trim('\\u00a0 a b\\n'), trim('  ')]",
       R"(["école ω","STRASSE É","a b",""])"},
      {"[split('a,,b,', ','), split('añ', ''), split('', ','), 'a,b,c'.split(',', 2)]",
       R"([["a","","b",""],["a","ñ"],[""],["a","b,c"]])"},
      {"[replace('aaa', 'aa', 'b'), replace('ab', '', '-'), trimPrefix('aab', 'a'), trimSuffix('ab', 'a')]",
       R"(["ba","a-b","ab","ab"])"},
      {"['añ'.replace('', '-'), ''.replace('', '-')] + [0, 1, 2, 3, 4].map(n, 'ab'.replace('', 'x', n))",
       R"(["-a-ñ-","-","ab","xab","xaxb","xaxbx","xaxbx"])"},
  });
}

TEST(Functions, RegularExpressions) {
  expect_json_results({
      {R"(regexReplace('ann lee', r'(\w+) (?P<last>\w+)', '$2, $1 $$1 $& $<last> $3'))",
       R"("lee, ann $1 ann lee lee $3")"},
      {"[regexReplace('añ', '', '.'), regexReplace('A\\na', '^a', 'x', 'gim')]", R"([".a.ñ.","x\nx"])"},
      {"[regexExtract('a12b3', '[0-9]+'), regexExtract('a', '[0-9]'), regexExtractAll('a12b3', '[0-9]+')]",
       R"(["12","",["12","3"]])"},
      {"[regexGroups('k=', '(k)=(v)?'), regexGroups('x', '(k)')]", R"([["k",""],[]])"},
  });
  EXPECT_EQ(evaluated("'abc'.matches(pattern)", {{"pattern", "^a.c$"}}), true);
  EXPECT_THAT(failure_of("'a'.matches('(')").message(), HasSubstr("invalid RE2 pattern: missing )"));
  EXPECT_THAT(failure_of("regexExtract('a', 'a', 'x')").message(), HasSubstr("unknown regex flag"));
}

TEST(Functions, Math) {
  expect_json_results({
      {"[abs(-2), floor(-0.5), ceil('1.25'), round(2.5), round(-2.5)]", "[2,-1,2,3,-2]"},
      {"[min([3, 1.5]), max([9007199254740992, 9007199254740993]), min([])]", "[1.5,9007199254740993,null]"},
      {"[sum([1, 2.5, '3']), sum([]), avg([1, 2]), avg([])]", "[6.5,0,1.5,null]"},
  });
  EXPECT_TRUE(evaluated("sum([1, 2])").is_double());
}

TEST(Functions, Encodings) {
  expect_json_results({
      {"parseJson(json({'n': 9007199254740993})).n", "9007199254740993"},
      {"[base64Encode('é?'), base64Decode('w6k_'), bytesToBase64(bytesFromBase64('-w'))]",
       R"(["w6k/","é?","+w=="])"},
      {"[urlEncode('é /+(ok)'), urlDecode('%C3%A9+%2f')]", R"x(["%C3%A9%20%2F%2B(ok)","é+/"])x"},
      {"[b'[1]'.json(), b'\\xff'.at(0), b'a'.base64(), b'a'.string()]", R"([[1],255,"YQ==","a"])"},
      // The vectors of RFC 1321, RFC 3174, FIPS 180 and RFC 4231.
      {"[md5('abc'), sha1('abc'), sha256('abc'), sha512('abc')].map(h, slice(h, 0, 8))",
       R"(["90015098","a9993e36","ba7816bf","ddaf35a1"])"},
      {"hmac('sha256', 'Jefe', 'what do ya want for nothing?').substring(0, 16)", R"("5bdcc146bf60754e")"},
      {"hmac('sha256', '', '').substring(0, 8)", R"("b613679a")"},
  });
  for (const char* source :
       {"urlDecode('%4')", "urlDecode('%ff')", "bytesFromBase64('abcde')", "bytesFromBase64('a*')",
        "parseJson('{')", "hmac('nope', 'k', 'm')", "json(optional.none())"}) {
    EXPECT_EQ(failure_of(source).code(), "ERR_CEL_EVALUATION") << source;
  }
}

TEST(Functions, Time) {
  expect_json_results({
      {"string(timestamp('2024-02-29T23:30:00-01:00') + duration('1h0.5s'))",
       R"("2024-03-01T01:30:00.500Z")"},
      {"string(timestamp(0))", R"("1970-01-01T00:00:00.000Z")"},
      {"[string(duration('-1.5ms')), duration('-90.5s').getMinutes(), duration('1.5s').getMilliseconds()]",
       R"(["-0.0015s",-1,1500])"},
      {"['00:59:59', '01:00:00'].map(t, timestamp('2024-03-31T' + t + 'Z').getHours('Europe/Paris'))",
       "[1,3]"},
      {R"(nowIso().matches(r'^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$'))", "true"},
      {"[nowIso('Asia/Kolkata').endsWith('+05:30'), size(today('Asia/Tokyo'))]", "[true,10]"},
      {"nowSeconds() <= int(timestamp(nowIso('America/Lima'))) && nowSeconds() * 1000 <= nowMillis()",
       "true"},
  });
  for (const char* source :
       {"timestamp('2023-02-29T00:00:00Z')", "timestamp('2023-01-01')", "duration('1d')", "duration('')",
        "today('Mars/Olympus')", "today('../zoneinfo/UTC')", "today('Europe')"}) {
    EXPECT_EQ(failure_of(source).code(), "ERR_CEL_EVALUATION") << source;
  }
}

TEST(Functions, Uuids) {
  expect_json_results({
      {"[uuidv1(), uuidv4(), uuidv6(), uuidv7()].map(id, uuidVersion(id))", "[1,4,6,7]"},
      // The vectors of RFC 9562.
      {"cel.bind(dns, '6ba7b810-9dad-11d1-80b4-00c04fd430c8', [uuidv3('www.example.com', dns), "
       "uuidv5('www.example.com', dns)])",
       R"(["5df41881-3aed-3515-88a7-2f4a814cf09e","2ed6657d-e927-568b-95e1-2665a8aea6a2"])"},
      {"['00000000-0000-0000-0000-000000000000', '5DF41881-3AED-3515-88A7-2F4A814CF09E', "
       "'5df41881-3aed-3515-08a7-2f4a814cf09e', '5df41881x3aed-3515-88a7-2f4a814cf09e', ''].map(id, "
       "uuidValidate(id))",
       "[true,true,false,false,false]"},
      {"cel.bind(ids, range(500).map(i, uuidv7()), ids == sort(distinct(ids)))", "true"},
      {"cel.bind(before, '0%x'.format([nowMillis()]), before <= replace(uuidv7(), '-', '').substring(0, 12))",
       "true"},
  });
}

}  // namespace
}  // namespace ebb::cel
