#include "context/evidence.hpp"

#include <stdexcept>
#include <thread>

#include <gtest/gtest.h>

#include "context/reporting.hpp"

namespace ebb {
namespace {

using Handler = Evidence::Handler;
using std::chrono::seconds;

std::exception_ptr raised(std::string code, ErrorDetails details = {}) {
  return std::make_exception_ptr(Error{std::move(code), "", std::move(details)});
}

std::exception_ptr failed_call(Evidence& evidence, Mark mark, Evidence::Pause retry_after = {}) {
  std::exception_ptr error = raised("CALL");
  evidence.add_failure(error, mark, retry_after);
  return error;
}

std::exception_ptr authors_throw(Evidence& evidence) {
  std::exception_ptr error = raised("MINE");
  evidence.add_authors_error(error);
  return error;
}

std::exception_ptr renamed(Evidence& evidence, const std::exception_ptr& replaced,
                           Handler handler = Handler::Catch) {
  std::exception_ptr error = authors_throw(evidence);
  evidence.add_replacement(handler, replaced, error, error);
  return error;
}

TEST(Evidence, EachEarlierMarkWithEachEnding) {
  for (const Mark earlier : {Mark::None, Mark::InDoubt, Mark::Applied}) {
    for (const bool refused : {false, true}) {
      const auto is_unknown = [&](const auto& end) {
        Evidence evidence;
        evidence.add_answer(earlier);
        return evidence.judge(end(evidence), refused).is_unknown;
      };
      const bool marked = earlier != Mark::None;
      const bool doubted = earlier == Mark::InDoubt;
      EXPECT_EQ(is_unknown([](Evidence&) { return raised("ANY"); }), marked);
      EXPECT_EQ(is_unknown([](Evidence&) { return std::make_exception_ptr(std::bad_alloc{}); }), marked);
      EXPECT_EQ(is_unknown([](Evidence& e) { return failed_call(e, Mark::None); }), marked);
      EXPECT_EQ(is_unknown([](Evidence& e) { return failed_call(e, Mark::InDoubt); }), marked || !refused);
      EXPECT_EQ(is_unknown([](Evidence&) { return raised("ANY", {.in_doubt = true}); }), marked || !refused);
      EXPECT_EQ(is_unknown([](Evidence&) { return raised("EFFECT_OUTCOME_AMBIGUOUS"); }), marked || !refused);
      EXPECT_EQ(is_unknown(authors_throw), doubted);
      EXPECT_EQ(is_unknown([](Evidence&) { return std::make_exception_ptr(std::logic_error{""}); }), doubted);
      EXPECT_EQ(is_unknown([](Evidence& e) { return renamed(e, authors_throw(e)); }), doubted);
      EXPECT_EQ(is_unknown([](Evidence& e) { return renamed(e, raised("ANY")); }), marked);
      EXPECT_EQ(is_unknown([](Evidence& e) { return renamed(e, failed_call(e, Mark::InDoubt)); }),
                marked || !refused);
      EXPECT_TRUE(is_unknown(
          [](Evidence& e) { return renamed(e, failed_call(e, Mark::InDoubt), Handler::Finally); }));
    }
  }
}

TEST(Evidence, AppliedIsReportedUnlessTheAuthorSaysThatTheChangeFailed) {
  Evidence evidence;
  evidence.add_answer(Mark::Applied);
  EXPECT_TRUE(evidence.judge(raised("ANY"), true).applied);
  EXPECT_FALSE(evidence.judge(authors_throw(evidence), false).applied);
}

TEST(Evidence, ADriversWordWinsOverItsErrorAndReachesThroughWrappers) {
  Evidence evidence;
  const std::exception_ptr read = raised("TIMEOUT", {.in_doubt = true});
  evidence.add_failure(read, Mark::None);
  EXPECT_FALSE(evidence.judge(raised("WRAPPER", {.cause = read}), false).is_unknown);
  const std::exception_ptr write = failed_call(evidence, Mark::InDoubt);
  EXPECT_FALSE(evidence.judge(raised("WRAPPER", {.cause = write, .in_doubt = true}), true).is_unknown);
}

TEST(Evidence, RetryAfterIsThatOfTheCallBehindTheError) {
  Evidence evidence;
  const std::exception_ptr busy = failed_call(evidence, Mark::None, seconds{7});
  EXPECT_EQ(evidence.judge(renamed(evidence, renamed(evidence, busy)), false).retry_after, seconds{7});
  EXPECT_EQ(evidence.judge(raised("OTHER"), false).retry_after, std::nullopt);
  evidence.add_answer(Mark::None, seconds{9});
  EXPECT_EQ(evidence.judge(nullptr, false).retry_after, seconds{9});
}

TEST(Evidence, APartSeesOnlyItsOwnMarksAndTheWholeSeesThoseOfEveryThread) {
  const Evidence whole;
  const Evidence idle = whole.part();
  const auto fail = [&] {
    Evidence part = whole.part();
    failed_call(part, Mark::InDoubt);
    EXPECT_TRUE(part.has_mark());
  };
  {
    const std::jthread first{fail};
    const std::jthread second{fail};
  }
  EXPECT_FALSE(idle.has_mark());
  EXPECT_TRUE(whole.judge(raised("ANY"), true).is_unknown);
}

TEST(Evidence, OutsideAChangeOnlyRetryAfterIsKept) {
  const auto verify = std::make_shared<Sending>();
  const ContextScope scope{InvokeContext::root().with_sending(verify, false)};
  InvokeContext::current().mark_applied();
  const std::exception_ptr error = raised("CALL", {.in_doubt = true});
  report_failure(error, Mark::InDoubt, seconds{3});
  EXPECT_FALSE(verify->evidence.judge(error, false).is_unknown);
  EXPECT_EQ(verify->evidence.judge(error, false).retry_after, seconds{3});
}

}  // namespace
}  // namespace ebb
