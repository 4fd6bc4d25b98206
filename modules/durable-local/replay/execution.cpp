// How an execution begins, writes and ends. replay.cpp has what happens in between.
#include "modules/durable-local/replay/execution.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "context/span.hpp"
#include "kernel/failure.hpp"
#include "ledger/tree/storable.hpp"
#include "modules/durable-local/deploys/overrides.hpp"
#include "modules/durable-local/operator/steering.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

[[noreturn]] void throw_suspension() {
  throw Error{std::string{kernel::kSuspendedCode}, "the durable run is suspended"};
}

[[noreturn]] void throw_claim_lost(std::string why) { throw Error{"ERR_DURABLE_CLAIM_LOST", std::move(why)}; }

std::map<std::string, int> count_repeats(const History& history) {
  std::map<std::string, int> repeats;
  for (const auto& retry : notes_of(history, kRetryPath)) {
    const Value note = decode_from_journal(retry.second.bytes);
    for (const Value& path : note["repeats"].as_list()) ++repeats[std::string{path.as_string()}];
  }
  return repeats;
}

void describe_end(telemetry::Span& span, const StatusChange& change) {
  if (!span) return;
  span.set("ebb.run.status", change.held.empty() ? change.status : status::kHeld);
  if (change.status != status::kFailed) return;
  const Value& error = change.state["error"];
  span.fail(to_text(error["code"]), to_text(error["message"]));
}

}  // namespace

Execution::Execution(const Site& site, const ClaimedRun& run, Loaded loaded)
    : site_{site},
      store_{site.store},
      claimed_{run},
      run_{run.record},
      receipts_{run_.receipts},
      transcript_{std::move(loaded.history)},
      parking_{std::move(loaded.waits)},
      is_cancelled_{run_.status == status::kCancelling} {}

StatusChange Execution::execute(Versions* versions) {
  const Choice choice = choose_version(versions, run_, history());
  if (site_.ledger && !is_another_applications()) enter_ledger();

  const std::string trace_id = stored_trace_id();
  telemetry::Span span{"run", run_.workflow, {.trace_id = trace_id}};
  span.set("ebb.run.id", run_.id);
  StatusChange change = span.watch([&] {
    StatusChange reached = go_on(choice);
    if (!misfit_.empty()) reached = give_up(*versions, choice.version->id);
    leave(reached);
    return reached;
  });
  describe_end(span, change);
  return change;
}

std::string Execution::stored_trace_id() const {
  if (!effects_ || !telemetry::exports_spans()) return {};
  const Trace trace = effects_->enter(InvokeContext::root()).trace();
  return trace ? trace.trace_id() : "";
}

bool Execution::is_another_applications() const {
  return !run_.effects.is_null() &&
         run_.scope() != ledger::DurableRun::ref(*site_.ledger, ledger_identity(run_)).id;
}

void Execution::enter_ledger() {
  const auto is_suspension = [this](const std::exception_ptr& thrown) {
    const Error error = Error::from(thrown);
    return kernel::is_suspension(error) || shutdown_.is_cancelled() || halts_for(error);
  };
  const telemetry::TraceScope traced;
  effects_.emplace(
      *site_.ledger, ledger_identity(run_),
      ledger::RunHooks{
          .owner = claimed_.owner,
          .journal = store_.identity(),
          .is_suspension = is_suspension,
          .confirm_claim = [this] { check_claim(store_.runs().commit(run_, {}, nullptr).claim); },
          .forget_steps_here = [this] { forget_steps_here(); },
          .before_new_tree = [this] { vouch_for_lost_receipts(); }});
  if (const std::optional<std::string> reason = is_cancelled_ ? std::nullopt : effects_->cancellation()) {
    cancel_run(store_, run_.id, *reason);
    is_cancelled_ = true;
  }
}

// Format 1 did not count receipts, and no count has an action that was cut short. Only the absence of its
// tree shows that such a run has lost some, and a new tree would hide that.
void Execution::vouch_for_lost_receipts() {
  if (receipts_ > 0 || run_.effects.is_null() || !has_called_an_action(history())) return;
  check_claim(store_.runs().commit(run_, {.receipts = 1}, nullptr).claim);
  receipts_ = 1;
}

std::optional<std::string> Execution::missing_receipts() const {
  if (!effects_) {
    if (site_.ledger)
      return "its receipts belong to an application of another name, which alone can undo them";
    if (receipts_ == 0) return std::nullopt;
    return "it has receipts, but the application no longer imports ebb:effect";
  }
  if (effects_->receipts() >= receipts_) return std::nullopt;
  return fmt::format("its receipts are missing from the ledger '{}'. Run it with the ledger that has them",
                     site_.ledger->store().name());
}

void Execution::take_up_overrides(const Version& version) {
  is_overridden_ = version.id == run_.version && was_overridden_for(history(), version.id);
  for (const std::string& path : unused_overrides(history())) {
    is_overridden_ = true;
    record(path, encode_use_of_override(version.id));
  }
}

void Execution::adopt(const Choice& choice) {
  const std::string& version = choice.version->id;
  if (version != run_.version || !run_.held.empty()) transcript_.unwritten().version = version;
  ChangedSteps changed = ChangedSteps::of(history());
  if (version != run_.version && !run_.version.empty()) {
    changed.move(run_.version, version);
    note_changed_steps(changed);
  }
  has_earlier_steps_ = !changed.earlier.empty();
  const bool has_old_steps = !choice.reason.empty();
  if (has_old_steps)
    site_.log.debug("a durable run goes on with its own steps",
                    {{"run", run_.id}, {"reason", choice.reason}});
  if (!is_overridden_ && (has_old_steps || history().contains(kChangedStepsPath))) suspects_.note_deploy();
}

void Execution::note_changed_steps(const ChangedSteps& changed) {
  const std::string path{kChangedStepsPath};
  transcript_.remove(path);
  transcript_.unwritten().entries.push_back(transcript_.add(path, changed.encode(), time().now));
}

// The replay has found that the steps do not suit the run after all.
StatusChange Execution::give_up(Versions& versions, const std::string& version) {
  ChangedSteps changed = ChangedSteps::of(history());
  if (!has_earlier_steps_ || !can_go_back(versions, version, changed.earlier.back(), history())) {
    if (!has_earlier_steps_ || !is_cancelled_) return held("it cannot go on with its steps: " + misfit_);
    // A cancelled run is not held. With no way back left, its next execution lets the failure happen.
    changed.earlier.clear();
    note_changed_steps(changed);
    return {status::kRunning};
  }
  transcript_.unwritten().version = changed.earlier.back();
  changed.earlier.pop_back();
  if (version == versions.today().id) {
    changed.given_up = version;
    changed.reason = misfit_;
  }
  note_changed_steps(changed);
  site_.log.info("a durable run goes back to its earlier steps", {{"run", run_.id}, {"reason", misfit_}});
  return {status::kRunning};
}

StatusChange Execution::go_on(const Choice& choice) {
  if (!choice.version) return held(choice.reason);
  if (std::optional<std::string> why = missing_receipts()) return held(*std::move(why), kHeldForReceipts);
  take_up_overrides(*choice.version);
  if (effects_) {
    const std::int64_t journaled = run_.version.empty() ? effects_->receipts() : receipts_;
    if (const auto handler = is_overridden_ ? std::nullopt : effects_->missing_handler(journaled))
      return held(
          fmt::format("it was cut short in the action {}, which the manifest no longer has", *handler));
    resumes_an_action_ = effects_->had_action_in_hand(journaled);
    effects_->go_on();
  }
  adopt(choice);
  return run_body(*choice.version);
}

StatusChange Execution::run_body(const Version& version) {
  try {
    repeats_ = count_repeats(history());
    const InvokeContext& detached = InvokeContext::current();
    const ContextScope scope{
        kernel::JournalPlace::begin(*this, effects_ ? effects_->enter(detached) : detached)};
    Value result = version.run(run_);
    throw_if_halted();
    if (is_cancelled_) return {status::kCancelled};
    require_no_strays("", "");
    StatusChange completed = ended(status::kCompleted, "result", std::move(result));
    encode_for_journal(completed.state, "the result");  // one that cannot be stored fails the run
    return completed;
  } catch (...) {
    const Error error = Error::from(std::current_exception());
    if (halts_for(error) || halted_) return *halted_;
    if (kernel::is_suspension(error) && !parking_.empty()) return parking_.parked();
    if (shutdown_.is_cancelled()) return {status::kRunning};
    const bool is_undone_as_asked = is_cancelled_ && error.code() == "EFFECT_SCOPE_TERMINAL";
    if (!kernel::is_interruption(error) && !is_undone_as_asked)
      site_.log.warn("a durable run failed", error, {{"run", run_.id}});
    if (is_cancelled_) return {status::kCancelled};
    Map failure = store_error(error).into_map();
    failure.set("code", kernel::visible_code(error));
    return ended(status::kFailed, "error", std::move(failure));
  }
}

StatusChange Execution::ended(std::string_view status, std::string_view field, Value outcome) const {
  std::size_t regions = 0;
  List reasons;
  for (const auto& region : notes_of(history(), kCollapsedPath)) {
    ++regions;
    const Value reason = decode_from_journal(region.second.bytes)["value"];
    if (std::ranges::find(reasons, reason) == reasons.end()) reasons.push_back(reason);
  }
  return {status,
          Map{{field, std::move(outcome)}, {"collapsedRegions", regions}, {"collapseReasons", reasons}}};
}

// What this execution has only decided is dropped, since other steps may decide otherwise.
StatusChange Execution::held(std::string reason, std::string_view cause) {
  if (!has_written_) transcript_.unwritten() = {};
  // Ending it would leave its open boundaries to a ledger that nobody may ever open again.
  const bool cannot_be_undone_here = !effects_ && (site_.ledger || receipts_ > 0);
  if (is_cancelled_ && !cannot_be_undone_here) {
    site_.log.warn("a cancelled run ends without its `finally`", {{"run", run_.id}, {"reason", reason}});
    return {status::kCancelled};
  }
  reason = ledger::storable_text(reason);
  if (reason != run_.held) site_.log.warn("a durable run is held", {{"run", run_.id}, {"reason", reason}});
  Map state = run_.state.is_map() ? run_.state.as_map() : Map{};
  if (has_written_) {  // it has gone on from where it waited
    state.erase("parked");
    state.erase("waits");
  }
  state.set("hold", cause);
  return {.status = status::kParked, .state = std::move(state), .held = std::move(reason)};
}

// The ledger is told first. If the process dies before the journal is, a replay comes to the same end.
void Execution::leave(const StatusChange& change) {
  if (effects_) {
    if (!change.held.empty()) {
      effects_->hold(change.held);
    } else if (change.status == status::kParked || change.status == status::kRunning) {
      effects_->suspend();
    } else {
      if (change.status != status::kCompleted) write(nullptr);
      effects_->finish();
    }
  } else if (site_.ledger) {
    ledger::list_held_run(*site_.ledger, run_.scope(), change.held);
  }
  write(&change);
}

void Execution::write(const StatusChange* change) {
  const std::lock_guard one_at_a_time{write_mutex_};
  if (!change && !write_failed_ && transcript_.unwritten().empty()) return;
  Progress progress = std::exchange(transcript_.unwritten(), {});
  // A cancelled step must not cancel the write of what came before it.
  const ContextScope uncancelled{InvokeContext::root()};
  // After a write that failed, later entries would stand behind a gap.
  if (std::exchange(write_failed_, true)) {
    if (!change) throw_claim_lost("an earlier write to the journal failed");
    progress = {};
  }
  if (effects_ && !change) effects_->save();
  if (effects_ && effects_->receipts() > receipts_) progress.receipts = receipts_ = effects_->receipts();
  const Committed committed = store_.runs().commit(run_, progress, change);
  check_claim(committed.claim);
  write_failed_ = false;
  has_written_ = true;
  for (const auto& [token, rival] : committed.rivals) {
    site_.log.warn(fmt::format("runs '{}' and '{}' await the same token; each delivery goes to the older",
                               rival, run_.id),
                   {{"run", run_.id}, {"otherRun", rival}, {"token", token}});
  }
}

void Execution::check_claim(ClaimState claim) {
  if (claim == ClaimState::Lost) throw_claim_lost("another process has taken the run");
  if (claim == ClaimState::Cancelled) is_cancelled_ = true;
}

void Execution::flush() {
  throw_if_halted();
  try {
    write(nullptr);
    if (!site_.lease.holds(*claimed_.owner))
      throw_claim_lost("this process was silent for longer than its lease");
  } catch (const Error& error) {
    halt_to_be_resumed(error);
  }
  throw_if_halted();
}

void Execution::require_leave_to_park(std::string_view resource) const {
  for (const auto& [zone, attributes] : InvokeContext::current().zone_attributes()) {
    const Value* reason = attributes.find("noSuspend");
    if (!reason) continue;
    throw Error{
        "ERR_DURABLE_SUSPEND_FORBIDDEN",
        fmt::format("'{}' cannot wait inside {} '{}', which declares noSuspend: {}. Move the wait out of it",
                    resource, zone->kind, zone->provider.name(), reason->as_string()),
        {.data = Map{{"resource", resource}, {"zone", zone->kind}, {"reason", *reason}}}};
  }
}

void Execution::park(kernel::Wait wait) {
  if (!wait.token.empty()) require_id(wait.token, "ERR_DURABLE_TOKEN_REQUIRED", "a token");
  parking_.add(std::move(wait), transcript_.unwritten());
  // While its siblings go on, a branch's wait must be open to deliveries already.
  if (kernel::JournalPlace::current()->branch_length > 0) flush();
  throw_suspension();
}

// Deliveries through this process are heard of at once, and others' by looking.
void Execution::watch_waits(const std::string& path, const CancellationToken& stop) {
  constexpr std::chrono::milliseconds kBetweenLooks{200};
  const kernel::WallTime now = time().now;
  const kernel::WallTime next_end = parking_.next_end_inside(path, now).value_or(now + kBetweenLooks);
  io::Event delivered;
  EffectScope watch{"a watch on waits"};
  watch
      .effect(
          "hear of deliveries",
          [&] {
            return Done{store_.signals().delivered.listen(run_.id, [&](const auto&) { delivered.set(); })};
          })
      .perform();
  const bool has_heard = delivered.wait_until(io::after(std::min(next_end - now, kBetweenLooks)), stop);
  if (!parking_.awaits_token_inside(path) || (!has_heard && io::Clock::now() < next_look_for_deliveries_))
    return;
  next_look_for_deliveries_ = io::after(kBetweenLooks);
  for (const auto& [delivery_path, recorded] : store_.runs().deliveries(run_.id)) {
    if (parking_.awaits(delivery_path)) transcript_.learn(delivery_path, recorded);
  }
}

bool Execution::wake(const std::string& path) {
  if (!parking_.is_any_over_inside(path, history(), time().now)) return false;
  parking_.forget(path);
  return true;
}

void Execution::halt(StatusChange change) {
  if (!halted_) halted_ = std::move(change);
  throw_suspension();
}

void Execution::halt_to_be_resumed(const Error& cause) {
  if (!halted_)
    site_.log.warn("a durable run was cut short, and is left to be resumed", cause, {{"run", run_.id}});
  halt({status::kRunning});
}

void Execution::halt_for_misfit(std::string_view why) {
  if (!halted_) misfit_ = why;
  halt({status::kParked});
}

bool Execution::halts_for(const Error& error) {
  if ((is_cancelled_ && !has_earlier_steps_) || !suspects_.contains(error)) return false;
  if (!halted_) {
    misfit_ = fmt::format("it would fail, perhaps only because of a deploy: {}", error.message());
    halted_ = {status::kParked};
  }
  return true;
}

void Execution::throw_if_halted() {
  if (halted_) throw_suspension();
  if (shutdown_.is_cancelled()) halt({status::kRunning});
}

}  // namespace ebb::modules::durable_local
