// The checker against the kernel, over random call graphs.
#include <algorithm>
#include <random>

#include <fmt/format.h>

#include "check/check.hpp"
#include "runtime/builtin_modules.hpp"
#include "tests/kernel/probe.hpp"

namespace ebb::testing {
namespace {

std::string replace_each(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

class ZoneProperty : public Probe {
 protected:
  static constexpr int kNodes = 8;

  /// Resources n0 to n7. Each calls only later ones, and `main` calls all that nothing else does.
  std::string random_application(unsigned seed) {
    random_.seed(seed);
    uncalled_.assign(kNodes, true);
    std::string nodes;
    for (int node = 0; node < kNodes; ++node) nodes += random_node(node);
    std::vector<std::string> roots;
    for (int node = 0; node < kNodes; ++node) {
      if (uncalled_[node]) roots.push_back(fmt::format("!ref n{}", node));
    }
    return "targets: [{ invoke: !ref main }]\n" +
           resource("Probe.Fan", "main", fmt::format("calls: [{}]", fmt::join(roots, ", "))) + nodes +
           resource("Probe.Db", "db0") + resource("Probe.Db", "db1") +
           resource("Probe.Tx", "on0", "db: !ref db0") + resource("Probe.Tx", "on1", "db: !ref db1") +
           resource("Probe.Tx", "on2");
  }

  /// The way down of each unsatisfied requirement: "n2 -> n5".
  Lines reported_ways(const std::string& application) const {
    const auto sound = probe_library();
    auto modules = builtin_modules();
    modules.add_library("probe", sound);
    Lines ways;
    const auto checked = modules.check(write_application(application));
    for (const auto& diagnostic : checked.diagnostics) {
      EXPECT_EQ(diagnostic.code, "ZONE_REQUIREMENT_UNSATISFIED") << diagnostic.message;
      const auto begin = diagnostic.message.find('(') + 1;
      ways.push_back(diagnostic.message.substr(begin, diagnostic.message.find(')') - begin));
    }
    return ways;
  }

 private:
  unsigned below(unsigned bound) { return random_() % bound; }

  std::string callee(int caller) {
    const int node = caller + 1 + static_cast<int>(below(std::min(2, kNodes - 1 - caller)));
    uncalled_[node] = false;
    return fmt::format("!ref n{}", node);
  }

  std::string random_db() { return fmt::format("!ref db{}", below(4) / 3); }

  std::string random_node(int node) {
    const auto name = fmt::format("n{}", node);
    const auto roll = node == kNodes - 1 ? below(3) : node < 2 ? 3 + below(13) : below(16);
    if (roll == 0) return resource("Probe.Append", name);
    if (roll < 3) {
      const auto db = below(3) == 0 ? "\ndb: " + random_db() : "";
      return resource("Probe.Statement", name, fmt::format("tx: !ref on{}", below(3)) + db);
    }
    const auto first = callee(node);
    if (roll < 6) return resource("Probe.Fan", name, fmt::format("calls: [{}, {}]", first, callee(node)));
    if (roll == 6) return resource("Probe.Detach", name, "body: " + first);
    if (roll < 9) {
      // A step's edge cannot be hidden from the checker, so it leads to a Fan, whose edge can.
      return resource("Probe.Flow", name,
                      fmt::format(
                          "steps: [{{ name: s, invoke: !ref {}Body, inputs: {{ path: !cel inputs.path }} }}]",
                          name)) +
             resource("Probe.Fan", name + "Body", "calls: [" + first + "]");
    }
    const auto db = random_db();
    if (roll == 9) return resource("Probe.Tx", name, "body: " + first);
    if (roll == 10)
      return resource("Probe.Tx", name, fmt::format("db: {}\nbody: {}\nafter: {}", db, first, callee(node)));
    if (roll < 14)
      return resource(roll == 11 ? "Probe.SubTx" : "Probe.Tx", name, "db: " + db + "\nbody: " + first);
    if (roll == 14) return resource("Probe.MappedTx", name, "store: " + db + "\nwork: " + first);
    // A template adds nothing to the path at run time; its name tells the test to leave it out.
    return resource("Probe.Fan", name, "calls: [!ref " + name + "Template]") +
           resource("Probe.WrappedTx", name + "Template", "store: " + db + "\nwork: " + first);
  }

  std::mt19937 random_;
  std::vector<bool> uncalled_;
};

TEST_F(ZoneProperty, TheCheckerReportsExactlyWhenAPathRaises) {
  // The kernel runs nothing that the checker refuses, so it gets the same kinds with their edges hidden.
  library =
      replace_each(replace_each(library, "use: call", "use: dependency"), "use: detached", "use: dependency");
  int clean = 0;
  constexpr int kSeeds = 120;
  for (unsigned seed = 1; seed <= kSeeds; ++seed) {
    const auto application = random_application(seed);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, application));
    journal.clear();
    run(application);
    const auto ways = reported_ways(application);
    ASSERT_EQ(ways.empty(), journal.empty());
    for (auto way : ways) {
      for (int node = 0; node < kNodes; ++node)
        way = replace_each(way, fmt::format("n{}Template -> ", node), "");
      ASSERT_TRUE(std::ranges::any_of(journal, [&](const auto& path) { return path.ends_with(way); })) << way;
    }
    clean += ways.empty() ? 1 : 0;
  }
  EXPECT_GT(clean, kSeeds / 10);
  EXPECT_LT(clean, kSeeds * 9 / 10);
}

}  // namespace
}  // namespace ebb::testing
