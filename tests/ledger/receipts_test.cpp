// One effect: what its handlers are given, and what `recover` makes of its receipt.
// A name that starts with S or Row is that scenario or row of docs/conformance.md.
#include "ledger/tree/storable.hpp"
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

using Receipts = LedgerTest;
EBB_ON_EVERY_STORE(Receipts);

struct LiveHandle final : Object {
  std::string_view type_name() const override { return "handle"; }
};

TEST_P(Receipts, S01_TheHandlerGetsWhatTheExecutionHad) {
  std::string execution_key;
  std::optional<StepRecovery> seen;
  const auto charge = ledger.effect<Value, Value>(
      "charge",
      [&](const Value&, const Execution& execution) {
        execution_key = execution.idempotency_key;
        return Value{"ch_1"};
      },
      {.resources = [](const Value& order) { return std::vector<EffectResource>{{"order", to_text(order)}}; },
       .recover = [&](const StepRecovery& recovery) { seen = recovery; }});
  const ReceiptRef receipt = charge.run(7).receipt;

  const UnitResult result = ledger.recover(receipt, {.reason = "cancelled"});

  EXPECT_EQ(result.status, UnitStatus::Recovered);
  EXPECT_THAT(result.effect_ids, ElementsAre("charge"));
  ASSERT_TRUE(seen);
  EXPECT_EQ(seen->input, Value{7});
  EXPECT_EQ(seen->output, Value{"ch_1"});
  EXPECT_EQ(seen->receipt, receipt);
  EXPECT_EQ(seen->resource, parse_json(R"({"type": "order", "id": "7"})"));
  EXPECT_EQ(seen->conflict, Conflict::Fail);
  EXPECT_NE(seen->idempotency_key, execution_key);
}

TEST_P(Receipts, S02_ASecondRecoveryCallsNothing) {
  const ReceiptRef receipt = app.step("a").run().receipt;
  ledger.recover(receipt);
  EXPECT_EQ(ledger.recover(receipt).status, UnitStatus::AlreadyRecovered);
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
  EXPECT_EQ(ledger.receipt(receipt).recovery, Availability::Recovered);
}

TEST_P(Receipts, S03_AnEffectRefusesTheReceiptOfAnother) {
  const ReceiptRef receipt = app.step("a").run().receipt;
  const Step b = app.step("b");
  EXPECT_EQ(error_of([&] { b.recover(receipt); }).code(), "EFFECT_RECEIPT_NOT_FOUND");
  EXPECT_EQ(error_of([&] { b.recover({receipt.id, "b"}); }).code(), "EFFECT_RECEIPT_NOT_FOUND");
  EXPECT_THAT(journal.undone(), IsEmpty());
}

TEST_P(Receipts, S04_AnUnknownReceiptOrAScopeIsRefused) {
  const ScopeRef scope = in_scope([&] { app.step("a")(); });
  for (const std::string& id :
       {std::string{"nonsense"}, std::string{}, scope.id, scope.id + "-r99", std::string(26, '0') + "-r1"}) {
    EXPECT_EQ(error_of([&] { ledger.recover({id, "a"}); }).code(), "EFFECT_RECEIPT_NOT_FOUND") << id;
  }
  EXPECT_EQ(error_of([&] { value_as<ReceiptRef>(to_value(scope)); }).code(), "EFFECT_SCOPE_NOT_FOUND");
}

TEST_P(Receipts, S05_CaptureRunsFirstAndReachesTheHandler) {
  const auto rename = ledger.effect<Nothing, void, std::string>(
      "rename", [&](Nothing, const Execution&) { journal.add("execute"); },
      {.capture =
           [&](Nothing, const ReceiptRef&) {
             journal.add("capture");
             return "old name";
           },
       .recover = [&](const auto& recovery) { journal.add("restore " + recovery.captured); }});
  rename.recover(rename.run().receipt);
  EXPECT_THAT(journal.lines(), ElementsAre("capture", "execute", "restore old name"));
}

TEST_P(Receipts, S06_AFailedCaptureStopsTheExecutor) {
  ReceiptRef receipt;
  const Step a = app.step("a", {}, {}, {.capture = [&](const Value&, const ReceiptRef& ref) -> Nothing {
                            receipt = ref;
                            doubt();
                          }});
  const Error error = error_of([&] { a(); });
  EXPECT_EQ(error.code(), "EFFECT_CAPTURE_FAILED");
  EXPECT_EQ(code_of(error.cause()), "ERR_TIMEOUT");
  EXPECT_FALSE(error.in_doubt());
  EXPECT_EQ(ledger.recover(receipt).status, UnitStatus::Unavailable);
  EXPECT_THAT(journal.lines(), IsEmpty());
}

TEST_P(Receipts, S07_AFailedResourceStopsCaptureAndExecutor) {
  const Step a = app.step("a", {}, {},
                          {.resources = [](const Value&) -> std::vector<EffectResource> { boom(); },
                           .capture =
                               [&](const Value&, const ReceiptRef&) {
                                 journal.add("capture");
                                 return Nothing{};
                               }});
  const Error error = error_of([&] { a(); });
  EXPECT_EQ(error.code(), "EFFECT_RESOURCE_FAILED");
  EXPECT_EQ(code_of(error.cause()), "BOOM");
  EXPECT_THAT(journal.lines(), IsEmpty());
}

TEST_P(Receipts, S08_WhatNoStoreCanHoldIsUndoneOnlyByItsOwnProcess) {
  const Value handle = Value::object(std::make_shared<LiveHandle>());
  Value seen;
  const Step a =
      app.step("a", {}, {}, {.recover = [&](const StepRecovery& recovery) { seen = recovery.input; }});
  const ReceiptRef receipt = a.run(Map{{"handle", handle}}).receipt;

  Process& other = start();
  other.step("a");
  EXPECT_EQ(other.ledger.recover(receipt).status, UnitStatus::Unavailable);
  EXPECT_EQ(ledger.recover(receipt).status, UnitStatus::Recovered);
  EXPECT_EQ(seen["handle"], handle);
}

TEST_P(Receipts, S50_TheIntentIsStoredBeforeTheExecutorStarts) {
  Process& other = start();
  const auto look = ledger.effect<Nothing, Value>("look", [&](Nothing, const Execution& execution) {
    const Value stored = other.person.show(execution.receipt.id)["receipts"].as_list()[0];
    EXPECT_EQ(stored["executionKey"], Value{execution.idempotency_key});
    return stored["outcome"];
  });
  EXPECT_EQ(look(), Value{"running"});
}

TEST_P(Receipts, S55_LedgersDoNotReachIntoEachOther) {
  const Step a = app.step("a");
  const ReceiptRef receipt = a.run().receipt;
  Process& other = start({.name_space = "other"});
  const Step foreign = other.step("a");

  EXPECT_EQ(error_of([&] { other.ledger.recover(receipt); }).code(), "EFFECT_RECEIPT_NOT_FOUND");
  EXPECT_EQ(error_of([&] { in_scope([&] { foreign(); }); }).code(), "EFFECT_SCOPE_NOT_FOUND");
  EXPECT_THAT(journal.lines(), ElementsAre("do a"));
  EXPECT_EQ(a.recover(receipt).status, UnitStatus::Recovered);
}

TEST_P(Receipts, S56_AnIdAndVersionAreDefinedOnce) {
  app.step("a");
  EXPECT_EQ(app.step("a", {}, {}, {.version = 2}).version(), 2);
  EXPECT_EQ(error_of([&] { app.step("a"); }).code(), "EFFECT_DUPLICATE_ID");
  EXPECT_THAT(app.core.definitions().keys(), ElementsAre("a@1", "a@2"));
}

TEST_P(Receipts, Row07_ACertainFailureIsRethrownAndNeverUndone) {
  const Step a = app.step("a", [] { throw std::out_of_range{"no such account"}; });
  EXPECT_THROW(ledger.rollback_on_error([&](Boundary&) { a(); }), std::out_of_range);
  EXPECT_EQ(Worker{app.core}.pass(), 0);
  EXPECT_THAT(app.attention(), IsEmpty());
  EXPECT_THAT(journal.lines(), ElementsAre("do a"));
}

TEST_P(Receipts, ARefusalSettlesEvenADoubtfulError) {
  const Step a =
      app.step("a", doubt, {},
               {.on_execute = {.refused = [](const Error& error) { return error.code() == "ERR_TIMEOUT"; }}});
  const Error error = error_of([&] { ledger.rollback_on_error([&](Boundary&) { a(); }); });
  EXPECT_EQ(error.code(), "EFFECT_REFUSED");
  EXPECT_EQ(code_of(error.cause()), "ERR_TIMEOUT");
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(Receipts, PayloadsComeBackExactlyInAnotherProcess) {
  const Value input =
      List{std::string{"a\0b", 3},   Value::bytes("\xff\xfe"), 0.1 + 0.2, 5e-324, INT64_MIN, UINT64_MAX,
           Map{{1, Timestamp{1, 2}}}};
  const ReceiptRef receipt = app.step("a").run(input).receipt;
  Process& other = start();
  Value seen;
  other.step("a", {}, {}, {.recover = [&](const StepRecovery& recovery) { seen = recovery.input; }})
      .recover(receipt);
  EXPECT_EQ(seen, input);
}

TEST_P(Receipts, AnInputPastALimitIsRefusedBeforeTheExecutor) {
  const Step a = app.step("a");
  Value deep;
  for (int level = 0; level < kMaxPayloadDepth; ++level) deep = List{deep};
  EXPECT_EQ(error_of([&] { a(List{deep}); }).code(), "EFFECT_LIMIT_EXCEEDED");
  EXPECT_EQ(error_of([&] { a(std::string(kMaxInputBytes, 'x')); }).code(), "EFFECT_LIMIT_EXCEEDED");
  EXPECT_THAT(journal.lines(), IsEmpty());
  EXPECT_EQ(a.recover(a.run(deep).receipt).status, UnitStatus::Recovered);
}

TEST_P(Receipts, AnActionInsideAnAtomicZoneLeavesNoReceipt) {
  const Step a = app.step("a");
  const auto zone = std::make_shared<ZoneDeclaration>(
      ZoneDeclaration{"Sql.Transaction", {}, {{"atomic", "writes may be discarded"}}});
  const ContextScope inside{
      InvokeContext::current().with_zone(zone, ResourceHandle::mint("Sql.Transaction", "tx"))};
  const Error error = error_of([&] { a(); });
  EXPECT_EQ(error.code(), "EFFECT_ZONE_VIOLATED");
  EXPECT_THAT(error.message(), HasSubstr("writes may be discarded"));
  EXPECT_THAT(app.person.list({}), IsEmpty());
}

TEST_P(Receipts, SecretsAndOddBytesInErrorsAndResourcesAreNotStored) {
  register_secret("hunter2-ledger");
  const std::string hostile{"key hunter2-ledger \0 \xff", 22};
  const Step a =
      app.step("a", [&] { throw Error{"E", hostile, {.in_doubt = true}}; }, {},
               {.resources = [&](const Value&) { return std::vector<EffectResource>{{"user", hostile}}; }});
  const ReceiptRef receipt = unknown_receipt_of(a);
  const std::string shown = to_json(app.person.show(receipt.id));
  EXPECT_THAT(shown, HasSubstr("key [redacted]"));
  EXPECT_THAT(shown, ::testing::Not(HasSubstr("hunter2")));
  EXPECT_EQ(app.person.list({.resource = ResourceKey{"user", hostile}}).size(), 1);
}

TEST_P(Receipts, AReceiptCarriesItsTraceAndRoundTripsThroughJson) {
  const Trace trace = Trace{}.child();
  const ContextScope traced{InvokeContext::current().with_trace(trace)};
  const EffectReceipt receipt = ledger.receipt(app.step("a").run().receipt);
  EXPECT_EQ(receipt.trace_id, trace.trace_id());
  EXPECT_EQ(receipt.outcome, Outcome::Succeeded);
  EXPECT_EQ(to_value(value_as<EffectReceipt>(parse_json(to_json(to_value(receipt))))), to_value(receipt));
}

}  // namespace
}  // namespace ebb::ledger::tests
