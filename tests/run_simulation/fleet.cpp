#include "tests/run_simulation/fleet.hpp"

#include <algorithm>

#include "ledger/stores/memory_store.hpp"

namespace ebb::simulation::runs {

Fleet::Fleet(const std::shared_ptr<Stage>& stage, const Weather& weather, World& world, Product& product)
    : stage_{stage},
      weather_{weather},
      world_{world},
      release_{&product.releases()[stage->below(kOrdinaryPlans)]} {
  if (stage->chance(20)) max_live_runs_ = 2;
  add_journal();
  add_ledger();
  for (int count = 1 + stage->below(3); count > 0; --count) running_.push_back(&start_process(*release_));
}

Process& Fleet::start_process(Release& release) {
  return processes_.emplace_back(*stage_, weather_, world_, release, max_live_runs_,
                                 fmt::format("p{}", processes_.size()));
}

Process* Fleet::any_process() {
  Process* process = running_[stage_->below(static_cast<int>(running_.size()))];
  return process->is_serving() && !process->machine().is_frozen() ? process : nullptr;
}

bool Fleet::is_steady() const {
  return std::ranges::all_of(running_, [this](const Process* process) {
    return process->is_serving() && !process->machine().is_frozen() && &process->release() == release_;
  });
}

void Fleet::deploy(Release& release) {
  const Plan& plan = release.plan();
  const bool is_renamed = plan.workflow != kUsualWorkflow;
  stage_->note(is_renamed                 ? "deploy: renamed"
               : plan.gone_action.empty() ? "deploy: other steps"
                                          : "deploy: action gone",
               "release {} {}", release.number(), plan.gone_action);
  release_ = &release;
  if (release.number() >= kOrdinaryPlans) world_.had_unfit_release = true;
}

void Fleet::look_after() {
  for (Process*& process : running_) {
    if (process->is_serving()) {
      const SharedStore*& bound = bindings_.try_emplace(world_.journal, world_.ledger).first->second;
      if (bound != world_.ledger) stage_->broken("a process serves a journal with the wrong ledger");
    }
    if (process->was_refused_its_ledger()) rebind();
    if (process->machine().is_dead()) {
      process = &start_process(stage_->chance(50) ? *release_ : process->release());
    } else if (&process->release() != release_ && stage_->chance(60)) {
      stage_->chance(50) ? process->shut_down() : process->machine().kill();
      process = &start_process(*release_);
    } else if (process->is_serving() && stage_->fault(weather_.shutdown)) {
      process->shut_down();
    }
  }
  const auto differs = [this](const Process* process) { return &process->release() != release_; };
  if (std::ranges::any_of(running_, differs) && !std::ranges::all_of(running_, differs))
    stage_->note("two releases at once", "");
}

void Fleet::kill_all() {
  for (Process& process : processes_) process.machine().kill();
}

void Fleet::take_down_a_store() {
  Server& server = stage_->chance(50) ? world_.journal->server : world_.ledger->server;
  server.down_until = stage_->uptime() + stage_->up_to(kLongestFreeze);
  stage_->note(fmt::format("{} down for all", server.role), "until {} ms", server.down_until.count());
}

void Fleet::delete_journal() {
  stage_->note("journal deleted", "");
  kill_all();
  add_journal();
}

void Fleet::restore_journal() {
  if (world_.journal == &journals_.front()) return;
  stage_->note("journal restored", "");
  kill_all();
  world_.journal = &journals_.front();
}

void Fleet::replace_ledger() {
  stage_->note("ledger replaced", "");
  kill_all();
  add_ledger();
}

void Fleet::add_journal() {
  world_.journal = &journals_.emplace_back(std::bind_front(&World::note_happening, &world_));
}

void Fleet::add_ledger() {
  world_.ledger = &ledgers_.emplace_back(
      SharedStore{ledger::make_memory_store(stage_), fmt::format("ledger {}", ledgers_.size())});
  world_.ledger->on_late_news = [this](const std::string& tree) { world_.trees_with_late_news.insert(tree); };
}

// As `ebb runs rebind` does, on a machine that meets no fault.
void Fleet::rebind() {
  stage_->note("rebind", "");
  const Weather fair;
  const auto machine = std::make_shared<Machine>(*stage_, fair, "the operator");
  ledger::Core core{faulty_store(*stage_, *machine, *world_.ledger), simulated_options(machine)};
  FaultyDatabase database{*stage_, *machine, *world_.journal};
  engine::Store store{database, [] { return kernel::JournalTime{}; }};
  if (despite_outages([&] { store.rebind(core); })) bindings_[world_.journal] = world_.ledger;
}

}  // namespace ebb::simulation::runs
