#include "tests/run_simulation/world.hpp"

#include <algorithm>

#include "tests/run_simulation/place.hpp"
#include "value/text.hpp"

namespace ebb::simulation::runs {
namespace {

std::string probe_key(const std::string& place, std::string_view what) {
  return fmt::format("{} {}", place, what);
}

}  // namespace

bool Run::has_probed(const std::string& place, std::string_view what) const {
  return probes.contains(probe_key(place, what));
}

std::vector<std::string> Run::standing_within(std::string_view place) const {
  std::vector<std::string> places;
  for (const auto& [key, change] : changes) {
    if (change.stands && is_within(change.place, place)) places.push_back(change.place);
  }
  return places;
}

Run& World::new_run() {
  return runs_.emplace_back(Run{fmt::format("r{}", runs_.size()), stage_.uptime(), journal, ledger});
}

Run& World::run_at(std::string_view place) { return runs_.at(std::stoul(run_of(place).substr(1))); }

void World::note_happening(const Happening& happening, const Machine& writer) {
  const auto& [what, id, owner, detail] = happening;
  Run& run = run_at(id);
  stage_.note("run: " + what, "{}: {} {}", writer.name(), id, detail);
  const bool is_end = what == "completed" || what == "failed" || what == "cancelled";
  if (is_end || what == "entry" || what == "wait" || what == "adopted") check_writer(happening, writer);
  if (is_end) check_end(run, what);
  if (what == "wait" && !run.waits[detail].opened) run.waits[detail].opened = stage_.uptime();
  if (what == "held") check_hold(run);
  if (what == "retried") {
    ++run.round;
    run.refusals.clear();
    for (auto& [token, wait] : run.waits) wait.heard.reset();
  }
}

void World::check_writer(const Happening& happening, const Machine& writer) {
  if (!writer.owners.contains(happening.owner))
    stage_.broken(happening.run + " was written by a process that did not have it");
}

void World::check_end(const Run& run, std::string_view status) {
  if (status == "failed" && !has_cause_to_fail(run, run.id, run.round))
    stage_.broken(run.id + " failed, though nothing had gone wrong");
  if (status == "cancelled" && !run.cancel_was_asked) stage_.broken(run.id + " was cancelled unasked");
  const std::optional<ledger::StoredTree> tree = ledger->direct->load(run.journal->find(run.id)->tree);
  if (tree && tree->head.summary.status == ledger::ScopeStatus::Open && run.first_ledger == ledger)
    stage_.broken(run.id + " ended with its scope open");
}

void World::check_hold(const Run& run) {
  if (had_unfit_release || run.journal != journal) return;
  if (run.first_ledger == ledger)
    return stage_.broken(run.id + " was held, though every release could run it");
  const std::optional<ledger::StoredTree> tree = ledger->direct->load(run.journal->find(run.id)->tree);
  if (tree && (tree->head.summary.attention & ledger::kRunHeld) == 0)
    stage_.broken(run.id + " was held for its receipts before it was listed");
}

void World::note_trouble(const std::string& place) {
  Run& run = run_at(place);
  run.troubles[place] = run.round;
}

bool World::has_cause_to_fail(const Run& run, std::string_view place, int since_round) const {
  const std::string_view around = outermost_of(place);
  const auto is_cause = [&](const auto& trouble) {
    return trouble.second >= since_round && is_within(trouble.first, around);
  };
  // No partner sees a boundary's time run out.
  const auto may_time_out = [&](const std::string& boundary) {
    const Millis timeout = product_.step_at(boundary).length;
    return is_within(boundary, around) && timeout > Millis::zero() &&
           stage_.uptime() >= run.wanted_at + timeout;
  };
  return std::ranges::any_of(run.troubles, is_cause) ||
         std::ranges::any_of(product_.places_of(Step::Kind::Boundary, run.id), may_time_out);
}

bool World::refuses(const std::string& place) {
  const auto [refusal, is_new] = run_at(place).refusals.try_emplace(place);
  if (is_new) refusal->second = stage_.chance(refusal_rate_);
  if (refusal->second) note_trouble(place);
  return refusal->second;
}

void World::make(const std::string& place, const std::string& key) {
  Run& run = run_at(place);
  if (run.changes.contains(key)) {
    stage_.note("repeat under its key", "{}", place);
    const std::string_view action = product_.step_at(place).action;
    if (action == kVerifiedAction || action == kUnguardedAction)
      stage_.broken(place + " was sent twice, and is not idempotent");
    return;
  }
  stage_.note("made", "{} under {}", place, key);
  for (const auto& [other_key, earlier] : run.changes) {
    if (earlier.place != place) continue;
    stage_.note("made again after a retry", "{}", place);
    if (earlier.stands) stage_.broken(place + " was made twice, under two keys");
    if (earlier.round == run.round) stage_.broken(place + " was made again without a retry");
  }
  run.changes.emplace(key, Change{place, run.round});
}

void World::undo(const std::string& place, const std::string& key) {
  Run& run = run_at(place);
  const auto change = run.changes.find(key);
  if (change == run.changes.end()) return stage_.broken(place + " was undone, but never made");
  stage_.note("undone", "{}", place);
  if (!std::exchange(change->second.stands, false)) {
    if (product_.step_at(place).action == kUnguardedAction)
      stage_.broken(place + " was undone twice, and that is not idempotent");
  } else if (!run.cancel_was_asked && !has_cause_to_fail(run, place, run.round)) {
    stage_.broken(place + " was undone, though nothing had gone wrong");
  }
}

void World::probe(const std::string& place, std::string_view what, const Value& detail) {
  Run& run = run_at(place);
  stage_.note(fmt::format("step: {}", what), "{} {}", place, to_text(detail));
  run.probes.emplace(probe_key(place, what), stage_.uptime());
  if (what == "checked" && refuses(place)) throw Error{"CHECK_FAILED", "the check failed"};
  if (what == "heard") hear(run, place, detail);
  if (what == "woke" &&
      stage_.uptime() < run.probes.at(probe_key(place, "dozed")) + product_.step_at(place).length)
    stage_.broken(place + " woke early");
  if (what == "missed") {
    if (detail != "ERR_DURABLE_AWAIT_TIMEOUT" || product_.step_at(place).length == Millis::zero())
      stage_.broken(fmt::format("{} failed with {}", place, to_text(detail)));
    run.waits[place].was_missed = true;
    note_trouble(place);
    throw Error{"NO_ANSWER", "the wait timed out"};
  }
}

void World::hear(Run& run, const std::string& place, const Value& payload) {
  Wait& wait = run.waits[place];
  const std::int64_t index = payload["index"].as_int();
  if (payload["token"] != place) return stage_.broken(place + " heard an event for another token");
  if (wait.events.at(index).live_sends == 0) stage_.broken(place + " heard an event that was refused");
  if (wait.heard.value_or(index) != index) stage_.broken(place + " heard two events");
  wait.heard = index;
}

}  // namespace ebb::simulation::runs
