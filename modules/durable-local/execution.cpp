// How an execution begins and ends. replay.cpp has what happens in between.
#include "modules/durable-local/execution.hpp"

#include <algorithm>

#include "kernel/failure.hpp"

namespace ebb::modules::durable_local {
namespace {

constexpr std::string_view kCollapsedPath = "collapsed/";

[[noreturn]] void throw_suspension() {
  throw Error{std::string{kernel::kSuspendedCode}, "the durable run is suspended"};
}

}  // namespace

ledger::RunIdentity ledger_identity(const RunRecord& run) { return {run.id, run.workflow, run.created_at}; }

Execution::Execution(Store& store, const RunRecord& run, ledger::Core* ledger, Logger log)
    : store_{store}, run_{run}, ledger_{ledger}, log_{std::move(log)} {}

void Execution::execute(bool is_new, const Work& body) {
  if (ledger_) {
    const auto is_suspension = [this](const std::exception_ptr& thrown) {
      return kernel::is_suspension(Error::from(thrown)) || shutdown_.is_cancelled();
    };
    effects_.emplace(*ledger_, ledger_identity(run_), ledger::RunHooks{.is_suspension = is_suspension});
  }
  if (run_.status == status::kCancelled) return leave({status::kCancelled});
  if (!is_new) load();
  leave(run_body(body));
}

void Execution::load() {
  for (auto& [path, bytes] : store_.entries(run_.id)) {
    if (path.starts_with(kOverridePath)) {
      overridden_ = true;
    } else if (path.starts_with(kCollapsedPath)) {
      collapsed_regions_.emplace(std::move(path), decode_from_journal(bytes)["value"]);
    } else {
      unreached_.emplace(std::move(path), std::move(bytes));
    }
  }
}

StatusChange Execution::run_body(const Work& body) {
  try {
    const InvokeContext& detached = InvokeContext::current();
    const ContextScope scope{
        kernel::JournalPlace::begin(*this, effects_ ? effects_->enter(detached) : detached)};
    Value result = body();
    throw_if_halted();
    require_no_strays("", "the end");
    StatusChange completed = ended(status::kCompleted, "result", std::move(result));
    encode_for_journal(completed.state, "the result");  // one that cannot be stored fails the run
    return completed;
  } catch (...) {
    const Error error = Error::from(std::current_exception());
    if (halted_) return *halted_;
    if (kernel::is_suspension(error) && !waits_.empty()) return parked();
    if (shutdown_.is_cancelled()) return {status::kRunning};
    log_.warn("a durable run failed", error, {{"run", run_.id}});
    Map failure = store_error(error).into_map();
    failure.set("code", kernel::visible_code(error));
    return ended(status::kFailed, "error", std::move(failure));
  }
}

StatusChange Execution::ended(std::string_view status, std::string_view field, Value outcome) const {
  List reasons;
  for (const auto& [path, reason] : collapsed_regions_) {
    if (std::ranges::find(reasons, reason) == reasons.end()) reasons.push_back(reason);
  }
  return {status, Map{{field, std::move(outcome)},
                      {"collapsedRegions", collapsed_regions_.size()},
                      {"collapseReasons", reasons}}};
}

StatusChange Execution::parked() const {
  const kernel::Wait& first = waits_.front();
  StatusChange change{status::kParked,
                      Map{{"parked", Map{{"path", first.path}, {"resource", first.resource}}}}};
  for (const kernel::Wait& wait : waits_) {
    if (wait.until && (!change.due_at || wait.until < change.due_at)) change.due_at = wait.until;
  }
  return change;
}

// The ledger is told first. If the process dies before the journal is, a replay comes to the same end.
void Execution::leave(const StatusChange& change) {
  if (effects_ && (change.status == status::kParked || change.status == status::kRunning)) {
    effects_->suspend();
  } else if (effects_) {
    if (change.status == status::kFailed) write(nullptr);
    effects_->finish();
  }
  effects_.reset();
  write(&change);
}

void Execution::write(const StatusChange* change) {
  const std::lock_guard one_at_a_time{write_mutex_};
  if (!change && !write_failed_ && unwritten_.empty()) return;
  const Progress progress = std::exchange(unwritten_, {});
  // A cancelled step must not cancel the write of what came before it.
  const ContextScope uncancelled{InvokeContext::root()};
  // After a write that failed, later entries would stand behind a gap.
  const bool is_whole = !std::exchange(write_failed_, true);
  if (!is_whole && !change) throw Error{"ERR_DURABLE_CLAIM_LOST", "an earlier write to the journal failed"};
  if (effects_) effects_->save();
  check_claim(is_whole ? store_.commit(run_, progress, change) : store_.commit(run_, {}, change));
  write_failed_ = false;
}

void Execution::check_claim(ClaimState claim) {
  if (claim == ClaimState::Lost) throw Error{"ERR_DURABLE_CLAIM_LOST", "another process has taken the run"};
  if (claim == ClaimState::Cancelled && !halted_) halted_ = StatusChange{status::kCancelled};
}

void Execution::flush() {
  throw_if_halted();
  try {
    write(nullptr);
  } catch (const Error& error) {
    interrupt(error);
  }
  throw_if_halted();
}

void Execution::park(kernel::Wait wait) {
  if (!wait.token.empty()) {
    require_id(wait.token, "ERR_DURABLE_TOKEN_REQUIRED", "a token");
    unwritten_.waits.push_back(wait);
  }
  waits_.push_back(std::move(wait));
  // While its siblings go on, a branch's wait must be open to deliveries already.
  if (kernel::JournalPlace::current()->branch_length > 0) flush();
  throw_suspension();
}

// Each body inside such a region asks again, but the region is reported once.
bool Execution::begins_per_step_region(std::string_view path) {
  for (std::size_t end = path.find('/'); end != std::string_view::npos; end = path.find('/', end + 1)) {
    if (per_step_regions_.contains(path.substr(0, end))) return false;
  }
  return per_step_regions_.emplace(path).second;
}

bool Execution::collapses(const kernel::JournalPlace& place) {
  for (const auto& [zone, attributes] : InvokeContext::current().zone_attributes()) {
    const std::string_view attribute = attributes.contains("idempotent") ? "idempotent" : "atomic";
    const Value* reason = attributes.find(attribute);
    if (!reason) continue;
    const bool per_step = attribute == "atomic" && store_.can_join(*zone);
    if (per_step && !begins_per_step_region(place.path)) continue;
    Map mode{{"durable.run", run_.id},
             {"durable.zone", zone->kind},
             {"durable.zone.attribute", attribute},
             {"durable.zone.mode", per_step ? "perStep" : "collapsed"}};
    if (per_step) mode.set("durable.zone.attestation", "writesInside");
    log_.log(LogLevel::Info, "durable.zone.mode", mode);
    if (per_step) continue;
    const std::string text =
        zone->kind + " (" + std::string{attribute} + "): " + std::string{reason->as_string()};
    const auto [region, is_new] = collapsed_regions_.emplace(std::string{kCollapsedPath} + place.path, text);
    if (is_new)
      unwritten_.entries.push_back({region->first, encode_for_journal(Map{{"value", text}}, place.path)});
    return true;
  }
  return false;
}

void Execution::halt(StatusChange change) {
  if (!halted_) halted_ = std::move(change);
  throw_suspension();
}

void Execution::interrupt(const Error& cause) {
  if (!halted_)
    log_.warn("a durable run was interrupted, and is left to be resumed", cause, {{"run", run_.id}});
  halt({status::kRunning});
}

void Execution::fail(std::string_view code, std::string message) {
  const Error error{std::string{code}, std::move(message)};
  log_.error("a durable run was stopped", error, {{"run", run_.id}});
  halt(ended(status::kFailed, "error", store_error(error)));
}

void Execution::throw_if_halted() {
  if (halted_) throw_suspension();
  if (shutdown_.is_cancelled()) halt({status::kRunning});
}

}  // namespace ebb::modules::durable_local
