// Users' controllers and Ebb's drivers inside a send, which the test makes in the ledger's place.
#include "context/sending.hpp"

#include <atomic>

#include <fmt/format.h>

#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "tests/http/loopback.hpp"
#include "tests/kernel/probe.hpp"
#include "tests/support/postgres.hpp"

namespace ebb::testing {
namespace {

constexpr const char* kImports =
    "  Sql: ebb:sql\n  SQLite: ebb:sqlite\n  Postgres: ebb:postgres\n  Http: ebb:http-client\n";

class Sends : public Probe {
 protected:
  struct Ended {
    std::string code;
    bool is_unknown = false;
  };

  Ended send(const Ref& target, const Value& inputs = Map{}) {
    const auto sending = std::make_shared<Sending>();
    sending->may_send = [this] {
      const bool answer = has_right;
      asked.set();
      return answer;
    };
    try {
      target.invoke(inputs, InvokeContext::root().with_sending(sending, true));
      return {};
    } catch (...) {
      const std::exception_ptr error = std::current_exception();
      return {Error::from(error).code(), sending->evidence.judge(error, false).is_unknown};
    }
  }

  /// Whether `steps`, which may call the controller `mine`, leave the outcome unknown.
  bool is_unknown_after(const std::string& steps, std::function<void()> controller,
                        const std::string& fields = "") {
    scripts["mine"].invoke = [controller = std::move(controller)](ResourceContext&, const Value&) {
      controller();
      return Value{};
    };
    Ended ended;
    run(resource("Probe.Part", "mine") +
            resource("Run.Sequence", "change", "steps: [" + steps + "]\n" + fields),
        [&](Application& app) { ended = send(app.resource("change")); });
    EXPECT_NE(ended.code, "");
    return ended.is_unknown;
  }

  void expect_lost_right_to_send_nothing(const std::string& connection);

  std::atomic<bool> has_right = true;
  io::Event asked;
};

const std::string kMine = "{ name: call, invoke: !ref mine }";
const std::string kThrow = "{ name: stop, throw: { code: MINE } }";
const std::string kFault = "{ name: fault, value: !cel '1 / 0' }";

TEST_F(Sends, AControllersDoubtCountsAfterItIsSwallowed) {
  const std::string steps =
      "{ name: guard, try: [" + kMine + "], catch: [{ name: ok, value: 0 }] }, " + kThrow;
  EXPECT_TRUE(is_unknown_after(steps, [] { throw Error{"LOST", "", {.in_doubt = true}}; }));
  EXPECT_TRUE(is_unknown_after(steps, [] { throw Error{"EFFECT_OUTCOME_AMBIGUOUS", ""}; }));
  EXPECT_FALSE(is_unknown_after(steps, [] { throw Error{"DECLINED", ""}; }));
}

TEST_F(Sends, AControllerMarksWhatItApplied) {
  EXPECT_TRUE(is_unknown_after(kMine + ", " + kFault, [] { InvokeContext::current().mark_applied(); }));
  EXPECT_FALSE(is_unknown_after(kMine + ", " + kFault, [] {}));
}

TEST_F(Sends, AControllerThatSaysNothingIsDoubtedAtATimeoutOrABrokenContract) {
  EXPECT_TRUE(is_unknown_after("{ name: call, invoke: !ref mine, timeout: 20 }", [] {
    io::sleep_until(io::kNoDeadline, InvokeContext::current().cancellation());
  }));
  EXPECT_TRUE(is_unknown_after(
      kMine, [] {}, "outputType: { kind: Telo.JsonSchema, schema: { type: object, required: [id] } }"));
}

void Sends::expect_lost_right_to_send_nothing(const std::string& connection) {
  io::Event holding;
  scripts["lose"].invoke = [&](ResourceContext&, const Value&) {
    holding.set();
    asked.wait();
    has_right = false;
    return Value{};
  };
  const auto transaction = [](const std::string& name, const std::string& sql) {
    return resource(
        "Sql.Transaction", name,
        "connection: !ref db\nsteps: { kind: Run.Sequence, steps: [{ name: first, invoke: !ref sql, "
        "inputs: { sql: '" +
            sql + "' } }, { name: then, invoke: !ref lose }] }");
  };
  run(kImports + connection + resource("Sql.Command", "sql", "connection: !ref db") +
          resource("Probe.Part", "lose") + transaction("holder", "SELECT 1") +
          transaction("writer", "INSERT INTO t VALUES (2)"),
      [&](Application& app) {
        const Ref sql = app.resource("sql");
        sql.invoke(Map{{"sql", "CREATE TABLE t (x integer)"}});
        io::Task holder = io::spawn([&] { app.resource("holder").invoke(Map{}); });
        holding.wait();
        const Ended queued = send(sql, Map{{"sql", "INSERT INTO t VALUES (1)"}});
        holder.join();
        has_right = true;
        const Ended committing = send(app.resource("writer"));
        for (const Ended& ended : {queued, committing}) {
          EXPECT_EQ(ended.code, kCancelledCode);
          EXPECT_FALSE(ended.is_unknown);
        }
        EXPECT_EQ(sql.invoke(Map{{"sql", "SELECT * FROM t"}})["rowCount"], 0);
      });
}

TEST_F(Sends, SqliteSendsNothingOnceTheRightIsLost) {
  expect_lost_right_to_send_nothing(resource("SQLite.Connection", "db"));
}

TEST_F(Sends, PostgresSendsNothingOnceTheRightIsLost) {
  const FreshDatabase database;
  expect_lost_right_to_send_nothing(
      resource("Postgres.Connection", "db", "pool: { max: 1 }\nconnectionString: " + database.url()));
}

TEST_F(Sends, NeitherARetryNorAFinallySendsOnceTheRightIsLost) {
  std::atomic<int> requests = 0;
  const http::test::TestServer partner{[&](http::Exchange& exchange) {
    ++requests;
    has_right = false;
    exchange.respond({.status = 429});
  }};
  scripts["cleanup"].invoke = [&](ResourceContext&, const Value&) {
    ADD_FAILURE() << "the finally made a call";
    return Value{};
  };
  const std::string request = fmt::format(
      "retry: {{ attempts: 1, initialDelay: 1 }}\ninputs: {{ method: POST, url: 'http://127.0.0.1:{}/' }}",
      partner.port());
  run(kImports + resource("Http.Request", "pay", request) + resource("Probe.Part", "cleanup") +
          resource("Run.Sequence", "change",
                   "steps: [{ name: guard, try: [{ name: pay, invoke: !ref pay }], "
                   "finally: [{ name: cleanup, invoke: !ref cleanup }] }]"),
      [&](Application& app) {
        const Ended ended = send(app.resource("change"));
        EXPECT_EQ(ended.code, kCancelledCode);
        EXPECT_FALSE(ended.is_unknown);
      });
  EXPECT_EQ(requests, 1);
}

}  // namespace
}  // namespace ebb::testing
