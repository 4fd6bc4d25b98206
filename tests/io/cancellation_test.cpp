#include "ebb/cancellation.hpp"

#include <gtest/gtest.h>

#include "io/loop_group.hpp"
#include "io/sync.hpp"
#include "io/withdrawal.hpp"

namespace ebb {
namespace {

TEST(Cancellation, TheFirstReasonCounts) {
  const CancellationSource source;
  EXPECT_FALSE(source.token().is_cancelled());
  source.cancel("first");
  source.cancel("second");
  EXPECT_EQ(source.token().reason(), "first");
}

TEST(Withdrawal, CancelsAllButThoseWhoIgnoreIt) {
  const io::WithdrawalSource client{{}};
  const CancellationSource step{client.token()};
  client.withdraw("gone");
  EXPECT_EQ(step.token().reason(), "gone");
  EXPECT_TRUE(io::is_withdrawn(step.token()));
  EXPECT_FALSE(io::ignoring_withdrawal(step.token()).is_cancelled());
}

TEST(Withdrawal, HidesNoLaterCancellation) {
  const CancellationSource server;
  const io::WithdrawalSource client{server.token()};
  const CancellationSource step{client.token()};
  const CancellationSource call{step.token()};
  client.withdraw("gone");
  step.cancel("step");
  EXPECT_EQ(io::ignoring_withdrawal(call.token()).reason(), "step");
  EXPECT_FALSE(io::ignoring_withdrawal(client.token()).is_cancelled());
  server.cancel("server");
  EXPECT_EQ(io::ignoring_withdrawal(client.token()).reason(), "server");
}

TEST(Withdrawal, HidesNoDeadline) {
  const io::WithdrawalSource client{{}};
  const CancellationSource step{client.token()};
  step.cancel_after(std::chrono::milliseconds{20}, "late");
  client.withdraw("gone");
  io::Event called_back;
  const CancellationToken firm = io::ignoring_withdrawal(step.token());
  const CancellationCallback on_cancel{firm, [&] { called_back.set(); }};
  EXPECT_TRUE(called_back.wait_until(io::after(std::chrono::seconds{20})));
  EXPECT_EQ(firm.reason(), "late");
}

TEST(Withdrawal, IsNotAPlainCancellation) {
  const CancellationSource server;
  const io::WithdrawalSource client{server.token()};
  server.cancel();
  EXPECT_TRUE(client.token().is_cancelled());
  EXPECT_FALSE(io::is_withdrawn(client.token()));
}

TEST(Cancellation, FlowsDownButNotUp) {
  const CancellationSource root;
  const CancellationSource sibling{root.token()};
  const CancellationToken grandchild = CancellationSource{CancellationSource{root.token()}.token()}.token();
  std::string heard;
  const CancellationCallback callback{grandchild, [&] { heard = grandchild.reason(); }};

  sibling.cancel();
  EXPECT_FALSE(root.token().is_cancelled());
  root.cancel("shutting down");
  EXPECT_EQ(heard, "shutting down");
  EXPECT_EQ(CancellationSource{root.token()}.token().reason(), "shutting down");
}

TEST(Cancellation, ACallbackRunsOnceAndOnlyWhileItLives) {
  const CancellationSource source;
  int calls = 0;
  {
    const CancellationCallback gone{source.token(), [&] { calls += 100; }};
  }
  const CancellationCallback early{source.token(), [&] { ++calls; }};
  source.cancel();
  source.cancel();
  const CancellationCallback late{source.token(), [&] { ++calls; }};
  EXPECT_EQ(calls, 2);
}

TEST(Cancellation, ADeadlineIsSeenByCodeThatNeverWaits) {
  io::run([] {
    const CancellationSource source;
    const CancellationSource child{source.token()};
    const io::Deadline deadline = io::Clock::now();
    source.cancel_at(deadline, "late");
    EXPECT_EQ(child.token().reason(), "late");
    EXPECT_EQ(child.token().deadline(), deadline);
  });
}

TEST(Cancellation, AnUnusedDeadlineDoesNotHoldTheLoop) {
  bool cancelled = true;
  io::run([&] {
    const CancellationSource source;
    source.cancel_after(std::chrono::hours{24});
    io::yield();
    cancelled = source.token().is_cancelled();
  });
  EXPECT_FALSE(cancelled);
}

}  // namespace
}  // namespace ebb
