#include <cmath>
#include <random>

#include "tests/manifest/loading.hpp"

namespace ebb::manifest {
namespace {

Value read_yaml_value(const std::string& text) {
  const auto loaded = load_application("---\nkind: Lib.Any\nmetadata: {name: a}\nx: " + text + "\n");
  return resource_named(loaded, "a").config->find("x")->value;
}

TEST(Yaml, PlainScalarsFollowTheCoreSchema) {
  EXPECT_EQ(to_json(read_yaml_value("[~, null, True, FALSE, 012, +7, -0x1, 0x1F, 0o17, 1e3, .5, -2.]")),
            R"([null,null,true,false,12,7,"-0x1",31,15,1000,0.5,-2])");
  EXPECT_EQ(to_json(read_yaml_value("[yes, no, on, 1.2.3, 1_000, 12:30, 2026-01-02, inf, nan, '1', 1e, .]")),
            R"(["yes","no","on","1.2.3","1_000","12:30","2026-01-02","inf","nan","1","1e","."])");
  EXPECT_EQ(read_yaml_value("9007199254740993").as_int(), 9007199254740993);
  EXPECT_TRUE(read_yaml_value("18446744073709551615").is_uint());
  EXPECT_TRUE(std::isinf(read_yaml_value("-.inf").as_double()));
  EXPECT_TRUE(read_yaml_value("").is_null());
}

TEST(Yaml, CoreTagsChooseTheType) {
  EXPECT_EQ(read_yaml_value("[!!str 1, !!int '2', ! 3, !literal '${{ 4 }}']"),
            (List{"1", 2, "3", "${{ 4 }}"}));
  EXPECT_TRUE(read_yaml_value("!!float 1").is_double());
}

TEST(Yaml, KeysAreTheirText) {
  EXPECT_EQ(to_json(read_yaml_value("{404: a, true: b, 0010: c, '<<': d}")),
            R"({"404":"a","true":"b","0010":"c","<<":"d"})");
}

TEST(Yaml, OwnKeysBeatMergedOnesAndEarlierMergesBeatLater) {
  const auto merged =
      read_yaml_value("[&a {p: 1, q: 1}, &b {q: 2, r: 2, s: 2}, {s: 3, <<: [*a, *b], p: 3}, *a]");
  EXPECT_EQ(merged.as_list()[2], parse_json(R"({"p": 3, "q": 1, "r": 2, "s": 3})"));
  EXPECT_EQ(merged.as_list()[3], merged.as_list()[0]);
}

TEST(Yaml, EachAliasOfAnInlineResourceIsAResourceOfItsOwn) {
  const auto loaded = load_application(R"(---
kind: Lib.Flow
metadata: {name: a}
steps: [{name: s, invoke: &work {kind: Lib.Any}}, {name: t, invoke: *work}]
)");
  const Node& config = *resource_named(loaded, "a").config;
  EXPECT_EQ(config.at("steps/0/invoke")->reference.target->name, "a_steps_s_invoke");
  EXPECT_EQ(config.at("steps/1/invoke")->reference.target->name, "a_steps_t_invoke");
}

Value random_json(std::mt19937_64& random, int depth) {
  static const std::vector<std::string> kPieces{"a",  " ", ": ", "#",  "é",  "😀", "\n",
                                                "\t", "'", "\"", "\\", "- ", "1"};
  const auto random_text = [&] {
    std::string text;
    for (auto count = random() % 6; count > 0; --count) text += kPieces[random() % kPieces.size()];
    return text;
  };
  const auto choice = random() % (depth > 0 ? 7 : 5);
  if (choice == 0) return random() % 2 == 0 ? Value{} : Value{random() % 2 == 0};
  if (choice == 1) return static_cast<std::int64_t>(random());
  if (choice == 2)
    return std::ldexp(static_cast<double>(random() % 1'000'000), static_cast<int>(random() % 200) - 100);
  if (choice < 5) return random_text();
  List items;
  Map members;
  for (auto count = random() % 4; count > 0; --count) {
    items.push_back(random_json(random, depth - 1));
    members.set(random_text(), items[items.size() - 1]);
  }
  return choice == 5 ? Value{items} : Value{members};
}

TEST(Yaml, ReadsAnyJsonAsTheJsonReaderDoes) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random{seed};
    const auto text = to_json(List{random_json(random, 4), random_json(random, 4)}, seed % 2 == 0 ? 0 : 2);
    EXPECT_EQ(read_yaml_value(text), parse_json(text)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace ebb::manifest
