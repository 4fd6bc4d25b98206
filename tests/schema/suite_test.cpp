// The public JSON Schema Test Suite, read where it lies.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <gtest/gtest.h>

#include "ebb/error.hpp"
#include "schema/schema.hpp"

namespace ebb::schema {
namespace {

struct SuiteCounts {
  std::size_t passed = 0;
  /// Cases that refer to the draft-07 metaschema by its URL: nothing is fetched.
  std::size_t unsupported = 0;
};

void run_suite_group(const Value& group, SuiteCounts& counts) {
  SCOPED_TRACE(group["description"]);
  if (group["schema"]["$ref"] == "http://json-schema.org/draft-07/schema#") {
    EXPECT_THROW(Schema::compile(group["schema"]), Error);
    counts.unsupported += group["tests"].as_list().size();
    return;
  }
  const auto schema = Schema::compile(group["schema"]);
  for (const auto& test : group["tests"].as_list()) {
    const bool valid = test["valid"].as_bool();
    EXPECT_EQ(schema.accepts(test["data"]), valid) << test["description"];
    EXPECT_EQ(schema.validate(test["data"]).empty(), valid) << test["description"];
    ++counts.passed;
  }
}

TEST(SchemaSuite, PassesAllButTheMetaschemaCases) {
  const char* shared = std::getenv("EBB_SHARED");
  const auto folder = std::filesystem::path{shared ? shared : ""} / "conformance/json-schema";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "the shared cases are absent";

  SuiteCounts counts;
  for (const auto& file : std::filesystem::recursive_directory_iterator{folder}) {
    if (file.path().extension() != ".json") continue;
    SCOPED_TRACE(file.path().filename());
    std::ostringstream text;
    text << std::ifstream{file.path()}.rdbuf();
    const auto groups = parse_json(text.str());
    for (const auto& group : groups.as_list()) EXPECT_NO_THROW(run_suite_group(group, counts));
  }
  EXPECT_GE(counts.passed, 920U);
  EXPECT_LE(counts.unsupported, 4U);
}

}  // namespace
}  // namespace ebb::schema
