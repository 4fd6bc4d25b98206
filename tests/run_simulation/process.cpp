#include "tests/run_simulation/process.hpp"

#include "ledger/worker/run_sweep.hpp"
#include "modules/durable-local/operator/steering.hpp"

namespace ebb::simulation::runs {
namespace {

constexpr Millis kLongestPoll{400};
constexpr std::size_t kRunsInAClaim = 3;

}  // namespace

Process::Process(Stage& stage, const Weather& weather, World& world, Release& release,
                 std::optional<std::int64_t> max_live_runs, std::string name)
    : stage_{stage},
      release_{release},
      machine_{std::make_shared<Machine>(stage, weather, std::move(name))},
      database_{stage, *machine_, *world.journal},
      store_{database_, [&stage] { return kernel::JournalTime{std::chrono::floor<Millis>(stage.now())}; }},
      driver_{stage, machine_, world, release.plan(), stopping_.token()},
      runner_{{store_, driver_.lease(), &driver_, driver_.log()}, {release.workflow(), max_live_runs}, *this},
      steward_{runner_.site(), {.workflows = {{release.workflow(), this}}, .was_ours = [](std::string_view) {
                                  return true;
                                }}} {
  stage.note("start", "{} of release {}", machine_->name(), release.number());
  stage.spawn([this] {
    try {
      if (!despite_outages([this] { start(); })) machine_->kill();
    } catch (const Error& error) {
      if (error.code() != "ERR_DURABLE_LEDGER_MISMATCH") throw;
      stage_.note("ledger refused", "{}", machine_->name());
      was_refused_its_ledger_ = true;
      machine_->kill();
    }
    machine_->wait_for_death();
    stopping_.cancel();
  });
}

void Process::start() {
  store_.owners().declare(release_.workflow());
  store_.prepare(&driver_);
  driver_.lease().add(*this);
  steward_.warn_of_threats();
  has_started_ = true;

  start_ledger_chores(stage_, *machine_, driver_);
  repeat(stage_, *machine_, kLongestPoll, [this] {
    if (is_serving()) resume_runs();
  });
  repeat(stage_, *machine_, kLease, [this] {
    try {
      if (is_serving()) steward_.pass();
    } catch (const Error& error) {
      stage_.note("steward's pass failed", "{}: {}", machine_->name(), error.code());
    }
  });
  stage_.spawn([this] { ledger::keep_sweeping_runs(driver_, stopping_.token(), stopping_.token()); });
}

void Process::resume_runs() {
  for (engine::ClaimedRun& run : runner_.claim_due(kRunsInAClaim).runs) execute(std::move(run));
  for (engine::ClaimedRun& run : runner_.claim_held(kRunsInAClaim)) execute(std::move(run));
}

void Process::execute(engine::ClaimedRun run) {
  stage_.spawn([this, run = std::move(run)] {
    const ContextScope detached{InvokeContext::root().with_cancellation(stopping_.token())};
    stage_.note("execution", "{}: {} as {}", machine_->name(), run.record.id, run.owner->id);
    runner_.execute(run);
    stage_.note("execution ended", "{}: {}", machine_->name(), run.record.id);
  });
}

void Process::start_run(const std::string& id) {
  auto [is_admitted, claimed] = runner_.admit(runner_.draft(id, store_.time().now, Map{{"at", id}}));
  stage_.note(!is_admitted ? "start repeated"
              : claimed    ? "admitted"
                           : "queued",
              "{}: {}", machine_->name(), id);
  if (claimed) execute(*std::move(claimed));
}

bool Process::cancel_run(const std::string& id) { return engine::cancel_run(store_, id, "second thoughts"); }

void Process::shut_down() {
  stage_.note("shutdown", "{}", machine_->name());
  stopping_.cancel();
  stage_.after(stage_.up_to(kLease), [this] { machine_->kill(); });
  stage_.spawn([this] {
    store_.claims().wait_until_all_are_released();
    despite_outages([this] { driver_.lease().leave(); });
    machine_->kill();
  });
}

// The release has revived all steps already, but this process may use only those that its journal has.
const engine::Version& Process::kept(const std::string& id) {
  if (const auto known = kept_.find(id); known != kept_.end()) return known->second;
  if (store_.version(id).is_null()) stage_.broken("the journal lacks the steps of a run");
  const engine::Version& revived = release_.versions().kept(id);
  const auto run_steps = [this, &revived](const engine::RunRecord& run) {
    stage_.note("on its own steps", "{}: {}", machine_->name(), run.id);
    return revived.run(run);
  };
  return kept_.try_emplace(id, engine::Version{id, run_steps}).first->second;
}

bool Process::renew(const std::string& owner, Millis lease) {
  if (machine_->fenced_owners.contains(owner))
    stage_.broken(owner + " was renewed in the journal after it was fenced");
  const bool is_renewed = store_.renew(owner, lease);
  if (!is_renewed) machine_->note_fenced(owner, "journal");
  return is_renewed;
}

}  // namespace ebb::simulation::runs
