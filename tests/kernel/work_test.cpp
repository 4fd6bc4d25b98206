#include "ebb/work.hpp"

#include <mutex>

#include <gtest/gtest.h>

#include "context/sending.hpp"

namespace ebb {
namespace {

InvokeContext cancelled_context() {
  const CancellationSource source;
  source.cancel();
  return InvokeContext::root().with_cancellation(source.token());
}

/// What the ledger makes of a send that runs `change` as an attempt.
Evidence::Judgement judge_attempt(const std::function<void()>& change, bool may_send = true,
                                  const InvokeContext& context = {}) {
  const auto sending = std::make_shared<Sending>(Sending{.may_send = [may_send] { return may_send; }});
  const ContextScope scope{context.with_sending(sending, true)};
  try {
    attempt_change(change);
  } catch (...) {
    sending->evidence.doubt_unreported_work(std::current_exception());
    return sending->evidence.judge(std::current_exception(), false);
  }
  return sending->evidence.judge({}, false);
}

TEST(AttemptChange, LeavesDoubtUnlessItsCodeSaysThatNothingChanged) {
  EXPECT_TRUE(judge_attempt([] {}).applied);
  EXPECT_TRUE(judge_attempt([] { throw Error{"BROKEN", "broken"}; }).is_unknown);
  EXPECT_TRUE(judge_attempt([] { throw std::runtime_error{"broken"}; }).is_unknown);
  EXPECT_FALSE(judge_attempt([] { throw NothingChangedError{"REFUSED", "refused"}; }).is_unknown);
}

TEST(AttemptChange, DoesNotStartWithoutTheRightToSendOrOnceCancelled) {
  const auto change = [] { ADD_FAILURE() << "it started"; };
  EXPECT_FALSE(judge_attempt(change, false).is_unknown);
  EXPECT_FALSE(judge_attempt(change, true, cancelled_context()).is_unknown);
}

TEST(Waiting, EndsWhenTheCurrentContextIsCancelled) {
  const ContextScope scope{cancelled_context()};
  EXPECT_THROW(sleep_for(std::chrono::hours{1}), Error);
  Mutex mutex;
  const std::lock_guard without_waiting{mutex};
  EXPECT_THROW(mutex.lock(), Error);
}

}  // namespace
}  // namespace ebb
