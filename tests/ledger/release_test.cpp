// The last write of a tree, beside the writes of settlements that did not wait for it.
#include "io/fiber.hpp"
#include "io/loop_group.hpp"
#include "io/sync.hpp"
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

// On one loop, and in memory, a fiber gives way only where the test makes it wait.
using Releases = LedgerTest;
INSTANTIATE_TEST_SUITE_P(On, Releases, ::testing::Values("memory"));

TEST_P(Releases, AFlushThatOvertakesTheReleaseDoesNotMakeIt) {
  Process& busy = start({.background = false});
  const Step step = busy.step("a");
  io::Event is_flushing;
  io::Event body_has_ended;
  const auto flush_twice = [&] {
    busy.store->before_writing = [&] {
      is_flushing.set();
      body_has_ended.wait();
    };
    busy.core.flush_settlements();
    busy.core.flush_settlements();
  };
  const auto keep_a_boundary = [&] {
    io::Task flusher;
    busy.ledger.rollback_on_error([&](Boundary&) {
      step();
      flusher = io::spawn(flush_twice);
      is_flushing.wait();
      body_has_ended.set();
    });
  };
  EXPECT_NO_THROW(io::run(keep_a_boundary, 1));
  EXPECT_EQ(busy.person.list({.status = ScopeStatus::Closed}).size(), 1);
  EXPECT_THAT(busy.attention(), IsEmpty());
}

TEST_P(Releases, NorDoesTheSaveOfAHolderThatLeavesJustBeforeTheLast) {
  Process& busy = start({.background = false});
  const ScopeRef scope = in_scope([] {});
  const auto leave_together = [&] {
    Hold first = busy.core.hold(scope.id);
    Hold last = busy.core.hold(scope.id);
    const auto change = [&] {
      const Lock lock = last->lock();
      last->record(last->tree().root(), event::Audited{"rollback", "a change"});
    };
    io::Event may_write;
    busy.store->before_writing = [&] { may_write.wait(); };
    change();
    const io::Task flusher = io::spawn([&] { busy.core.flush_settlements(); });
    io::yield();
    change();
    const io::Task saver = io::spawn([&] { first.release(); });
    io::yield();
    may_write.set();
    last.release();
  };
  EXPECT_NO_THROW(io::run(leave_together, 1));
  EXPECT_THAT(busy.attention(), IsEmpty());
}

}  // namespace
}  // namespace ebb::ledger::tests
