// The whole of both state machines, and what is due in each state.
#include "ledger/rules/transitions.hpp"

#include <array>
#include <sstream>

#include <gtest/gtest.h>

#include "ledger/rules/next.hpp"

namespace ebb::ledger {
namespace {

using enum ReceiptState;

constexpr std::array<std::string_view, 14> kStateNames{
    "preparing", "executing",      "unknown",     "repeating", "failed", "made",     "undoing",
    "undo?",     "repeating-undo", "undo-failed", "undo-owed", "undone", "unneeded", "queued"};

const Stamp kNow{{Time{Millis{1000}}, 50}, Time{Millis{1002}}, "me"};

ReceiptEvent ended(Outcome outcome, bool refused = false) {
  return event::SendEnded{{.outcome = outcome, .was_sent = true, .refused = refused}, "keyed"};
}
ReceiptEvent retried(Outcome outcome) { return event::SendRetried{{.outcome = outcome, .was_sent = true}}; }
ReceiptEvent found(Outcome outcome) { return event::Settled{outcome, "verify", "asked"}; }
ReceiptEvent late(std::int64_t number, Outcome outcome) {
  return event::LateNews{{.number = number, .outcome = outcome, .owner = "another"}};
}

const ReceiptEvent kSend = event::SendBegan{};
const ReceiptEvent kUndo = event::UndoBegan{};
const ReceiptEvent kSuccess = ended(Outcome::Succeeded);
const ReceiptEvent kFailure = ended(Outcome::Failed);
const ReceiptEvent kRefusal = ended(Outcome::Failed, true);
const ReceiptEvent kDoubt = ended(Outcome::Unknown);

ReceiptProgress after(const std::vector<ReceiptEvent>& events, ReceiptProgress receipt = {}) {
  for (const ReceiptEvent& event : events) receipt = apply_event(std::move(receipt), event, kNow);
  return receipt;
}

/// A receipt in each state, in the order of the states.
std::vector<ReceiptProgress> one_in_each_state() {
  const ReceiptProgress made = after({kSend, kSuccess});
  return {after({}),
          after({kSend}),
          after({kSend, kDoubt}),
          after({kSend, kDoubt, kSend}),
          after({kSend, kFailure}),
          made,
          after({kUndo}, made),
          after({kUndo, kDoubt}, made),
          after({kUndo, kDoubt, kSend}, made),
          after({kUndo, kFailure}, made),
          after({kUndo, kSuccess, late(0, Outcome::Succeeded)}, made),
          after({kUndo, kSuccess}, made),
          after({event::UndoUnneeded{}}, made),
          after({event::Queued{}})};
}

/// Each state in which the event can happen, as `from>to`, or as `from` if it stays.
std::string moves_of(const ReceiptEvent& event) {
  std::ostringstream moves;
  for (const ReceiptProgress& receipt : one_in_each_state()) {
    const std::optional<ReceiptState> next = state_after(receipt, event);
    if (!next) continue;
    EXPECT_EQ(apply_event(receipt, event, kNow).state, *next);
    moves << (moves.tellp() > 0 ? " " : "") << kStateNames.at(static_cast<std::size_t>(receipt.state));
    if (*next != receipt.state) moves << '>' << kStateNames.at(static_cast<std::size_t>(*next));
  }
  return moves.str();
}

constexpr std::string_view kNoMove =
    "preparing executing unknown repeating failed made undoing undo? repeating-undo undo-failed undo-owed "
    "undone unneeded queued";

TEST(Transitions, OfSends) {
  EXPECT_EQ(moves_of(kSend), "preparing>executing unknown>repeating undo?>repeating-undo");
  EXPECT_EQ(moves_of(kUndo), "made>undoing undo-failed>undoing undo-owed>undoing");
  EXPECT_EQ(moves_of(event::Queued{}), "preparing>queued");
  EXPECT_EQ(moves_of(event::TryBegan{}), "failed>executing queued>executing");
  EXPECT_EQ(moves_of(kSuccess), "executing>made repeating>made undoing>undone repeating-undo>undone");
  EXPECT_EQ(moves_of(kFailure),
            "preparing>failed executing>failed repeating>unknown undoing>undo-failed repeating-undo>undo?");
  EXPECT_EQ(moves_of(kRefusal),
            "executing>failed repeating>failed undoing>undo-failed repeating-undo>undo-failed");
  for (const ReceiptEvent& event : {kDoubt, ReceiptEvent{event::OwnerLost{}}})
    EXPECT_EQ(moves_of(event), "executing>unknown repeating>unknown undoing>undo? repeating-undo>undo?");
  EXPECT_EQ(moves_of(retried(Outcome::Failed)), "executing repeating undoing repeating-undo");
  EXPECT_EQ(moves_of(retried(Outcome::Unknown)),
            "executing>repeating repeating undoing>repeating-undo repeating-undo");
}

TEST(Transitions, OfWhatIsLearnedLater) {
  EXPECT_EQ(moves_of(found(Outcome::Succeeded)), "unknown>made undo?>undone undo-owed>undone");
  EXPECT_EQ(moves_of(found(Outcome::Failed)), "unknown>failed undo?>undo-failed undo-owed>undo-failed");
  EXPECT_EQ(moves_of(event::UndoUnneeded{}),
            "unknown>unneeded made>unneeded undo?>unneeded undo-failed>unneeded undo-owed>unneeded");
  EXPECT_EQ(moves_of(late(0, Outcome::Succeeded)),
            "unknown>made failed>made made undo?>undo-owed undo-failed undo-owed undone>undo-owed unneeded");
  EXPECT_EQ(moves_of(late(0, Outcome::Unknown)),
            "unknown failed>unknown made undo?>undo-owed undo-failed undo-owed undone>undo-owed unneeded");
  EXPECT_EQ(moves_of(late(1, Outcome::Succeeded)),
            "preparing executing unknown repeating failed made undoing undo?>undone repeating-undo "
            "undo-failed>undone undo-owed undone unneeded queued");
  EXPECT_EQ(
      moves_of(late(1, Outcome::Unknown)),
      "preparing executing unknown repeating failed made undoing undo? repeating-undo undo-failed>undo? "
      "undo-owed undone unneeded queued");
}

TEST(Transitions, ALateFailureSettlesOnlyTheRoundThatItEnded) {
  EXPECT_EQ(moves_of(late(0, Outcome::Failed)), kNoMove);
  EXPECT_EQ(moves_of(late(1, Outcome::Failed)), kNoMove);
  for (const std::vector<ReceiptEvent>& sent : {std::vector{kSend}, std::vector{kSend, kSuccess, kUndo}}) {
    const event::LateNews news{after({kFailure}, after(sent)).latest()};
    const ReceiptProgress lost = after({event::OwnerLost{}}, after(sent));
    EXPECT_EQ(after({news}, lost).latest().outcome, Outcome::Failed);
    EXPECT_EQ(after({kSend, kDoubt, news}, lost).latest().outcome, Outcome::Unknown);
  }
}

TEST(Transitions, RemarksChangeNoState) {
  for (const ReceiptEvent& event : std::vector<ReceiptEvent>{
           event::UndoRequested{}, event::Postponed{}, event::ConflictFound{}, event::OutputCorrected{},
           event::LeftToPerson{}, event::HandlerSought{}, event::PayloadNotStored{}, event::ClockWentBack{},
           event::UndoDeferred{}, event::Dismissed{}, event::Audited{}, event::TryRequested{}}) {
    EXPECT_EQ(moves_of(event), kNoMove);
  }
}

TEST(Transitions, ARefusalDoesNotTakeBackWhatWasApplied) {
  const event::SendEnded applied{{.outcome = Outcome::Unknown, .was_sent = true, .applied = true}, "keyed"};
  const ReceiptProgress receipt = after({kSend, applied, kSend, kRefusal});
  EXPECT_EQ(receipt.state, Unknown);
  EXPECT_EQ(receipt.left_to, LeftTo::Person);
}

TEST(Transitions, TheKeyNumberRisesOnlyWhenEverySendUnderItHasFailed) {
  const auto number = [](const std::vector<ReceiptEvent>& events) {
    return after(events).latest().key_number;
  };
  const ReceiptEvent failed = retried(Outcome::Failed);
  EXPECT_EQ(number({kSend, failed, failed}), 3);
  EXPECT_EQ(number({kSend, failed, retried(Outcome::Unknown), failed, kFailure, kSend}), 2);
  EXPECT_EQ(number({kSend, failed, kSuccess, kUndo}), 1);
  EXPECT_EQ(number({kSend, kSuccess, kUndo, kFailure, kUndo, kDoubt, kSend, kFailure, kSend}), 2);
  EXPECT_EQ(number({kSend, kSuccess, kUndo, kDoubt, found(Outcome::Failed), kUndo}), 2);
  EXPECT_EQ(
      number({kSend, kSuccess, kUndo, kSuccess, late(0, Outcome::Succeeded), kUndo, failed, kFailure, kUndo}),
      1);
}

TEST(Transitions, TheBackoffDoublesAndYieldsToRetryAfterUpToAnHour) {
  ReceiptProgress receipt = after({kSend, kSuccess});
  for (const int length : {250, 500, 1000, 2000, 4000, 5000, 5000}) {
    receipt = after({kUndo, kFailure}, receipt);
    EXPECT_EQ(ready_at(receipt, kNow.moment.at), kNow.moment.at + Millis{length});
  }
  for (const auto& [asked, granted] : {std::pair{60, 60}, std::pair{86'400, 3600}}) {
    const event::SendEnded told_to_wait{{.pace = {.retry_after = std::chrono::seconds{asked}}}};
    EXPECT_EQ(ready_at(after({kUndo, told_to_wait}, receipt), kNow.moment.at),
              kNow.at_the_latest + std::chrono::seconds{granted});
  }
}

TEST(Transitions, OfAScope) {
  const auto moves = [](ScopeKind kind, const ScopeEvent& event) {
    std::string text;
    for (const ScopeStatus from :
         {ScopeStatus::Open, ScopeStatus::Closed, ScopeStatus::RollingBack, ScopeStatus::Completed}) {
      const ScopeProgress scope{from, from == ScopeStatus::Closed ? std::optional{Moment{}} : std::nullopt};
      const std::optional<ScopeStatus> next = status_after({.kind = kind}, scope, event);
      text += text.empty() ? "" : " ";
      text += next ? to_string(apply_event({.kind = kind}, scope, event, kNow).status) : "-";
    }
    return text;
  };
  const ScopeKind automatic = ScopeKind::Required;
  EXPECT_EQ(moves(automatic, event::BodyEnded{}), "closed closed rolling_back completed");
  EXPECT_EQ(moves(automatic, event::Reopened{}), "- open - -");
  EXPECT_EQ(moves(automatic, event::Abandoned{}), "rolling_back - rolling_back completed");
  EXPECT_EQ(moves(ScopeKind::Passive, event::Abandoned{}), "closed - rolling_back completed");
  EXPECT_EQ(moves(automatic, event::RollbackBegan{}), "rolling_back rolling_back rolling_back rolling_back");
  EXPECT_EQ(moves(automatic, event::RollbackEnded{}), "- - completed -");
  EXPECT_EQ(moves(automatic, event::Dismissed{}), "open closed completed completed");
  for (const ScopeEvent& remark : std::vector<ScopeEvent>{event::NewsRead{}, event::Audited{}})
    EXPECT_EQ(moves(automatic, remark), "open closed rolling_back completed");
}

const ReceiptIdentity kRecoverable{.recoverable = true};

Facts facts_of(const ReceiptProgress& receipt, bool rolled_back) {
  return {.identity = kRecoverable,
          .progress = receipt,
          .rolled_back = rolled_back,
          .has_input = true,
          .has_output = true};
}

TEST(WhatIsDue, InEachStateOfAKeptScopeAndOfOneThatIsRolledBack) {
  using enum Next;
  const std::array kept{AwaitSend, AwaitSend, Settle,  AwaitSend, Nothing, Nothing, AwaitSend,
                        Settle,    AwaitSend, Nothing, Undo,      Nothing, Nothing, SendQueued};
  const std::array undone{AwaitSend, AwaitSend, Settle, AwaitSend, Nothing, Undo,    AwaitSend,
                          Settle,    AwaitSend, Undo,   Undo,      Nothing, Nothing, Nothing};
  for (const ReceiptProgress& receipt : one_in_each_state()) {
    const auto state = static_cast<std::size_t>(receipt.state);
    EXPECT_EQ(due_next(facts_of(receipt, false)).next, kept.at(state)) << kStateNames.at(state);
    EXPECT_EQ(due_next(facts_of(receipt, true)).next, undone.at(state)) << kStateNames.at(state);
    EXPECT_EQ(due_next(facts_of(after({event::Dismissed{}}, receipt), true)).from, LeftTo::Nobody);
  }
}

TEST(WhatIsDue, AQueuedActionIsIdempotentFromItsTryAndNotFromItsQueueing) {
  const Definition definition{.execute = {.idempotent = "keyed"}};
  const Time next_week = Time{} + std::chrono::weeks{1};
  const ReceiptProgress in_doubt =
      after({kDoubt}, apply_event(after({event::Queued{}}), event::TryBegan{}, {{next_week}, next_week}));
  EXPECT_TRUE(
      may_send_again(facts_of(in_doubt, false), definition, true, next_week + std::chrono::hours{23}));
  EXPECT_FALSE(
      may_send_again(facts_of(in_doubt, false), definition, true, next_week + std::chrono::hours{25}));
}

TEST(WhatIsDue, ALateSendOfAQueuedActionIsListedOnlyIfAnotherTryMayHaveLanded) {
  const ReceiptProgress tried = after({event::Queued{}, event::TryBegan{}});
  const event::LateNews news{after({kSuccess}, tried).execution};
  const ReceiptProgress given_up = after({event::OwnerLost{}, found(Outcome::Failed)}, tried);
  const auto next = [&](const std::vector<ReceiptEvent>& events) {
    const ReceiptProgress receipt = after(events, given_up);
    return due_next(facts_of(receipt, false)).next;
  };
  EXPECT_EQ(next({news}), Next::Nothing);
  EXPECT_EQ(next({event::TryBegan{}, kFailure, news}), Next::Nothing);
  EXPECT_EQ(next({event::TryBegan{}, kSuccess, news}), Next::MadeTwice);
}

TEST(WhatIsDue, ForAnUndoThatCannotSimplyRun) {
  const ReceiptProgress made = after({kSend, kSuccess});
  const auto next_if = [](const ReceiptProgress& receipt, const auto& change) {
    Facts facts = facts_of(receipt, true);
    change(facts);
    return due_next(facts).next;
  };
  const auto as_it_is = [](Facts&) {};
  const auto asked = [](Facts& facts) { facts.request = Request{}; };
  EXPECT_EQ(next_if(made, [](Facts& facts) { facts.has_output = false; }), Next::Expired);
  EXPECT_EQ(next_if(after({event::PayloadNotStored{}}, made), [](Facts& facts) { facts.has_input = false; }),
            Next::NotStored);
  EXPECT_EQ(next_if(made, [](Facts& facts) { facts.is_held_back = true; }), Next::AwaitLaterUnit);
  EXPECT_EQ(next_if(made, [](Facts& facts) { facts.is_overtaken = true; }), Next::Conflict);
  EXPECT_EQ(
      next_if(after({event::UndoRequested{true}}, made), [](Facts& facts) { facts.is_overtaken = true; }),
      Next::Undo);
  EXPECT_EQ(next_if(after({kUndo, kRefusal}, made), as_it_is), Next::UndoRefused);
  EXPECT_EQ(next_if(after({kUndo, kRefusal}, made), asked), Next::Undo);
  EXPECT_EQ(next_if(after({event::ConflictFound{"x"}}, made), as_it_is), Next::Conflict);
  EXPECT_EQ(next_if(after({event::ConflictFound{"x", true}}, made), as_it_is), Next::Undo);
  EXPECT_EQ(due_next({.identity = {}, .progress = made, .rolled_back = true}).next, Next::Irreversible);
  EXPECT_EQ(due_next({.identity = {}, .progress = made, .interrupted = true}).next, Next::Interrupted);
}

TEST(Transitions, ALookThatSendsNothingDoesNotShortenARetryAfter) {
  const Millis asked = std::chrono::minutes{10};
  const ReceiptProgress throttled = apply_event({.state = ReceiptState::Undoing, .undos = {{.number = 1}}},
                                                event::SendEnded{{.pace = {.retry_after = asked}}}, {});
  const Time later = Time{} + std::chrono::seconds{1};
  for (const ReceiptEvent& look : {ReceiptEvent{event::ConflictFound{"another", true}},
                                   ReceiptEvent{event::Postponed{.at_the_latest = later}}}) {
    EXPECT_EQ(ready_at(apply_event(throttled, look, {{later}, later}), later), Time{} + asked);
  }
}

}  // namespace
}  // namespace ebb::ledger
