#include "modules/durable-local/deploys/digests.hpp"

#include <gtest/gtest.h>

namespace ebb::modules::durable_local {
namespace {

TEST(Digests, TheOrderOfMembersMakesNoDifference) {
  EXPECT_EQ(digest_of(List{Map{{"a", 1}, {"b", 2}}}), digest_of(List{Map{{"b", 2}, {"a", 1}}}));
  EXPECT_NE(digest_of(List{1, 2}), digest_of(List{2, 1}));
}

TEST(Digests, ADeepOneChangesWithAllThatItIncludesAndNothingElse) {
  // The first includes a cycle, which includes a leaf, and one text that stands apart.
  const std::vector<LinkedText> texts{{"top", {1, 4}}, {"ping", {2}}, {"pong", {1, 3}}, {"leaf"}, {"apart"}};
  const std::vector<std::string> changed_by_edit{"0", "012", "012", "0123", "04"};
  const std::vector<std::string> before = deep_digests_of(texts);
  for (std::size_t edited = 0; edited < texts.size(); ++edited) {
    std::vector<LinkedText> other = texts;
    other[edited].text += "!";
    const std::vector<std::string> after = deep_digests_of(other);
    std::string changed;
    for (std::size_t i = 0; i < texts.size(); ++i) changed += before[i] == after[i] ? "" : std::to_string(i);
    EXPECT_EQ(changed, changed_by_edit[edited]) << texts[edited].text;
  }
}

}  // namespace
}  // namespace ebb::modules::durable_local
