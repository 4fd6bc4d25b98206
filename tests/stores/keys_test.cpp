// The conformance suite: the keys of scopes, and how long they keep their trees.
#include "tests/stores/fixture.hpp"

namespace ebb::ledger {
namespace {

TEST_P(StoreSuite, AKeyIsBoundOnlyInPlaceOfTheTreeThatItsCallerSaw) {
  for (const char* tree : {"first", "second", "third"}) write(first_write(tree));
  EXPECT_FALSE(store_->find_key("k"));
  EXPECT_TRUE(store_->bind_key("k", {"first", "inputs", Millis{7}}, ""));
  EXPECT_TRUE(store_->bind_key("k", {"first", "inputs", Millis{7}}, "")) << "a repeat is harmless";
  EXPECT_FALSE(site_->open()->bind_key("k", {"second"}, ""));
  const KeyBinding bound = site_->open()->find_key("k").value();
  EXPECT_EQ(std::tie(bound.tree, bound.inputs, bound.lifetime), std::tuple("first", "inputs", Millis{7}));

  EXPECT_TRUE(store_->bind_key("k", {"second"}, "first"));
  EXPECT_FALSE(store_->bind_key("k", {"third"}, "first"));
  EXPECT_EQ(store_->find_key("k").value().tree, "second");
}

TEST_P(StoreSuite, AKeyKeepsItsTreeWholeForItsLifetime) {
  for (const char* tree : {"replaced", "to forget", "to prune"})
    write(releasing(first_write(tree), {ScopeStatus::Closed}));
  store_->bind_key("a", {.tree = "replaced", .lifetime = Millis{50}}, "");
  store_->bind_key("a", {.tree = "to forget", .lifetime = Millis{50}}, "replaced");
  store_->bind_key("b", {.tree = "to prune", .lifetime = Millis{50}}, "");
  const std::vector<OldTree> old{{"to forget"}};

  site_->set_clock(at(149));
  EXPECT_EQ(store_->prune("shop", at(149), 10).trees, 1);
  EXPECT_TRUE(head("replaced").pruned);
  EXPECT_THAT(store_->forget("shop", at(149), old), IsEmpty());
  EXPECT_TRUE(store_->find_key("a") && store_->find_key("b"));

  site_->set_clock(at(150));
  EXPECT_THAT(store_->forget("shop", at(149), old), ElementsAre("to forget"));
  EXPECT_EQ(store_->prune("shop", at(149), 10).trees, 1);
  EXPECT_FALSE(store_->find_key("a") || store_->find_key("b"));
}

}  // namespace
}  // namespace ebb::ledger
