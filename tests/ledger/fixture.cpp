#include "tests/ledger/fixture.hpp"

#include "ledger/operator/lost_handlers.hpp"
#include "ledger/stores/memory_store.hpp"
#include "ledger/stores/open.hpp"

namespace ebb::ledger::tests {

void Journal::add(std::string line) {
  const std::lock_guard lock{mutex_};
  lines_.push_back(std::move(line));
}

std::vector<std::string> Journal::lines() const {
  const std::lock_guard lock{mutex_};
  return lines_;
}

std::vector<std::string> Journal::undone() const {
  std::vector<std::string> names;
  for (const std::string& line : lines()) {
    if (line.starts_with("undo ")) names.push_back(line.substr(5));
  }
  return names;
}

Process::Process(std::shared_ptr<Store> shared, Journal& journal, Options options)
    : store{std::make_shared<FaultyStore>(std::move(shared))},
      journal_{journal},
      made_{make_core(std::move(options))},
      core{*made_},
      ledger{std::move(made_)},
      person{core} {}

std::unique_ptr<Core> Process::make_core(Options options) {
  options.environment = environment;
  options.log = Logger{}.with_sink([this](std::string_view line) { log_.add(std::string{line}); });
  return std::make_unique<Core>(store, std::move(options));
}

Step Process::step(const std::string& id, const Action& on_do, const Action& on_undo, StepOptions options) {
  options.recover = [this, id, on_undo, also = options.recover](const StepRecovery& recovery) {
    journal_.add("undo " + id);
    if (also) also(recovery);
    if (on_undo) on_undo();
  };
  return irreversible(id, on_do, std::move(options));
}

Step Process::irreversible(const std::string& id, const Action& on_do, StepOptions options) {
  const auto execute = [this, id, on_do](const Value&, const Execution&) {
    journal_.add("do " + id);
    if (on_do) on_do();
    return Value{id + " done"};
  };
  return ledger.effect<Value, Value>(id, execute, std::move(options));
}

void Process::die() {
  store->down = true;
  store->evict();
}

void Process::lose_lease() {
  store->evict();
  environment->skew = environment->skew.load() + core.options().lease;
}

void Process::work_until(const std::function<bool()>& done) {
  Worker worker{core};
  eventually([&] {
    worker.pass();
    return done();
  });
}

void Process::work_until_calm() {
  work_until([&] { return attention().empty(); });
}

std::vector<std::string> Process::lost_handlers(std::size_t most_trees) const {
  std::vector<std::string> handlers;
  for (const Value& receipt : receipts_without_handler(core, most_trees))
    handlers.push_back(to_text(receipt["handler"]));
  return handlers;
}

std::string Process::log() const {
  std::string text;
  for (const std::string& line : log_.lines()) text += line;
  return text;
}

LedgerTest::LedgerTest()
    : folder_{std::filesystem::temp_directory_path() / ("ebb-ledger-" + uuid_v4())},
      app{start()},
      ledger{app.ledger} {}

LedgerTest::~LedgerTest() {
  processes_.clear();
  std::filesystem::remove_all(folder_);
}

std::shared_ptr<Store> LedgerTest::open() {
  if (GetParam() == "sqlite") {
    std::filesystem::create_directory(folder_);
    return sqlite_store(folder_ / "ledger.db");
  }
  if (GetParam() == "postgres") return postgres_store((database_ ? *database_ : database_.emplace()).url());
  if (!memory_) memory_ = memory_store();
  return memory_;
}

Process& LedgerTest::start(Options options) {
  return processes_.emplace_back(open(), journal, std::move(options));
}

ScopeRef LedgerTest::in_scope(const Action& body) {
  return ledger.scope([&](Boundary& scope) {
    body();
    return scope.ref();
  });
}

ScopeRef LedgerTest::die_after(Process& process, const Action& body) {
  ScopeRef ref;
  error_of([&] {
    process.ledger.rollback_on_error([&](Boundary& boundary) {
      ref = boundary.ref();
      body();
      // Its settlements are durable once nothing in the store is still running.
      eventually([&] { return to_json(process.person.show(ref.id)).find("running") == std::string::npos; });
      process.die();
    });
  });
  return ref;
}

void eventually(const std::function<bool()>& holds) {
  const io::Deadline deadline = io::after(std::chrono::minutes{1});
  while (!holds()) {
    ASSERT_LT(io::Clock::now(), deadline) << "the condition never held";
    io::sleep_for(Millis{10});
  }
}

void boom() { throw Error{"BOOM", "it went wrong"}; }

void doubt() { throw Error{"ERR_TIMEOUT", "no answer came", {.in_doubt = true}}; }

Action only(int times, Action fault) {
  return [left = std::make_shared<std::atomic<int>>(times), fault = std::move(fault)] {
    if ((*left)-- > 0) fault();
  };
}

std::vector<std::string> statuses(const RollbackResult& result) {
  std::vector<std::string> names;
  names.reserve(result.units.size());
  for (const UnitResult& unit : result.units) names.emplace_back(to_string(unit.status));
  return names;
}

RollbackError rollback_error_of(const Action& call) {
  try {
    call();
  } catch (const RollbackError& error) {
    return error;
  }
  throw std::logic_error{"no RollbackError was thrown"};
}

std::string code_of(const std::exception_ptr& error) { return error ? Error::from(error).code() : "nothing"; }

ReceiptRef unknown_receipt_of(const Step& step) {
  const Error error = error_of([&] { step(); });
  EXPECT_EQ(error.code(), "EFFECT_OUTCOME_AMBIGUOUS");
  return value_as<ReceiptRef>(error.data()["receipt"]);
}

}  // namespace ebb::ledger::tests
