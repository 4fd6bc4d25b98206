// The C++ API on its own: users' types, fibers, threads and size.
#include "io/loop_group.hpp"
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {

enum class Tier : std::uint8_t { Basic, Gold };
BOOST_DESCRIBE_ENUM(Tier, Basic, Gold)

struct Cents {
  int amount = 0;
  bool operator==(const Cents&) const = default;
};
Value to_value(const Cents& cents) { return cents.amount; }
void from_value(const Value& value, Cents& cents) { cents.amount = value_as<int>(value); }

struct Order {
  std::uint64_t id = 0;
  Tier tier = Tier::Basic;
  std::optional<std::string> note{};
  std::vector<Cents> prices{};
  std::map<std::string, std::vector<bool>> flags{};
  double weight = 1.5;
  ScopeRef effects{};
  bool operator==(const Order&) const = default;
};
BOOST_DESCRIBE_STRUCT(Order, (), (id, tier, note, prices, flags, weight, effects))

namespace {

TEST(Convert, AStructRoundTripsAndMayGrow) {
  const Order order{UINT64_MAX, Tier::Gold, "fragile", {{1}, {-2}}, {{"gift", {true, false}}},
                    0.25,       {"a", "b"}};
  EXPECT_EQ(value_as<Order>(value_of(order)), order);
  EXPECT_EQ(value_of(order)["tier"], Value{"Gold"});
  EXPECT_EQ(value_of(order)["prices"], parse_json("[1, -2]"));
  EXPECT_EQ(value_as<Order>(parse_json(R"({"id": 7, "dropped": true})")), Order{.id = 7});
}

TEST(Convert, AValueThatDoesNotFitIsRefused) {
  EXPECT_EQ(error_of([] { value_as<std::uint8_t>(256); }).code(), "ERR_TYPE_MISMATCH");
  EXPECT_EQ(error_of([] { value_as<unsigned>(-1); }).code(), "ERR_TYPE_MISMATCH");
  EXPECT_EQ(error_of([] { value_as<Tier>("Platinum"); }).code(), "ERR_TYPE_MISMATCH");
  EXPECT_EQ(error_of([] { value_as<Order>("text"); }).code(), "ERR_TYPE_MISMATCH");
  EXPECT_EQ(value_as<std::int8_t>(-128), -128);
}

TEST(Api, AnOutputThatCannotBeConvertedIsUnknownNotFailed) {
  Ledger ledger;
  const auto upgrade =
      ledger.effect<Nothing, Tier>("upgrade", [](Nothing, const Execution&) { return Tier{9}; });
  EXPECT_EQ(error_of([&] { upgrade(); }).code(), "EFFECT_OUTCOME_AMBIGUOUS");
}

TEST(Api, ADefinitionThatContradictsItselfIsRefused) {
  Ledger ledger;
  const auto nothing = [](Nothing, const Execution&) {};
  const auto code_for = [&](const std::string& id, const EffectOptions<Nothing, Nothing>& options) {
    return error_of([&] { ledger.effect<Nothing, void>(id, nothing, options); }).code();
  };
  EXPECT_EQ(code_for("", {}), "EFFECT_INVALID");
  EXPECT_EQ(code_for("a\nb", {}), "EFFECT_INVALID");
  EXPECT_EQ(code_for("a", {.version = 0}), "EFFECT_INVALID");
  EXPECT_EQ(code_for("a", {.on_recover = {.idempotent = "but there is no recover"}}), "EFFECT_INVALID");
  EXPECT_EQ(code_for("a", {.on_execute = {.verify_after = Millis{5}}}), "EFFECT_INVALID");
  EXPECT_EQ(code_for("a", {.on_recover = {.verify_after = Millis{5}}}), "EFFECT_INVALID");
}

TEST(Api, Row15_AHundredThousandActionsAreUndoneInReverse) {
  constexpr int kActions = 100'000;
  Ledger ledger;
  int top = 0;
  const auto push = ledger.effect<int, void>(
      "push", [&](int number, const Execution&) { top = number; },
      {.recover = [&](const auto& recovery) { top -= recovery.input == top ? 1 : 0; }});
  const ScopeRef ref = ledger.rollback_on_error([&](Boundary& boundary) {
    for (int number = 1; number <= kActions; ++number) push(number);
    return boundary.ref();
  });
  EXPECT_EQ(ledger.rollback(ref).units.size(), kActions);
  EXPECT_EQ(top, 0);
}

using Concurrency = LedgerTest;
EBB_ON_EVERY_STORE(Concurrency);

TEST_P(Concurrency, BoundariesOnFibersAndThreadsKeepApart) {
  std::atomic<int> balance = 0;
  const auto add =
      ledger.effect<int, void>("add",
                               [&](int amount, const Execution&) {
                                 io::yield();
                                 balance += amount;
                               },
                               {.recover = [&](const auto& recovery) { balance -= recovery.input; }});
  const auto forty_orders = [&] {
    std::vector<io::Task> orders;
    orders.reserve(40);
    for (int order = 0; order < 40; ++order) {
      orders.push_back(io::spawn_on(order, [&, order] {
        ledger.rollback_on_error([&](Boundary& boundary) {
          for (int call = 0; call < 3; ++call) add(order % 2 == 0 ? 1 : 1000);
          if (order % 2 == 1) boundary.rollback();
        });
      }));
    }
    for (io::Task& order : orders) order.join();
  };
  forty_orders();
  io::run(forty_orders, 2);
  EXPECT_EQ(balance, 2 * 20 * 3);
  EXPECT_EQ(app.person.list({.status = ScopeStatus::Completed}).size(), 40);
}

}  // namespace
}  // namespace ebb::ledger::tests
