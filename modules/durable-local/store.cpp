#include "modules/durable-local/store.hpp"

#include "io/fiber.hpp"
#include "kernel/host.hpp"
#include "modules/durable/times.hpp"
#include "value/random.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

constexpr std::chrono::seconds kBetweenClockReadings{1};

Value millis_or_null(const std::optional<kernel::WallTime>& time) {
  return time ? Value{durable::epoch_millis(*time)} : Value{};
}

Value encode_unless_null(const Value& value, std::string_view what) {
  return value.is_null() ? Value{} : encode_for_journal(value, what, kMaxEncodedBytes);
}

RunRecord read_run(const List& row) {
  return {.id = to_text(row[0]),
          .workflow = to_text(row[1]),
          .status = to_text(row[2]),
          .created_at = durable::from_epoch_millis(row[3]),
          .due_at = row[4].is_null() ? std::nullopt : std::optional{durable::from_epoch_millis(row[4])},
          .holder = row[5].is_null() ? "" : to_text(row[5]),
          .inputs = decode_from_journal(row[6]),
          .effects = decode_from_journal(row[7]),
          .state = decode_from_journal(row[8])};
}

std::chrono::milliseconds read_lease(ResourceContext& ctx) {
  const std::string setting = kernel::Host::of(ctx).environment("EBB_LEASE").value_or("");
  return parse_duration(trim(setting).empty() ? "10s" : setting);
}

}  // namespace

Store::Store(ResourceContext& ctx, const Dialect& dialect)
    : sql_{journal_statements(dialect)}, lease_{read_lease(ctx)} {}

Chain Store::renewing_claims(Chain opened, ResourceContext& ctx) {
  const auto start_clock = [this, &ctx] {
    read_clock();
    return Done{ctx.spawn([this, &ctx] { follow_clock(ctx.log()); })};
  };
  return std::move(opened).effect("follow the clock", start_clock).effect("renew claims", [this, &ctx] {
    const Inverse stop_renewing = ctx.spawn([this, &ctx] { renew_claims(ctx.log()); });
    return Done{[this, stop_renewing] {
      unreleased_.wait();
      stop_renewing();
    }};
  });
}

std::int64_t Store::now() const { return durable::epoch_millis(time().now); }

void Store::read_clock() {
  for (;;) {
    const io::Deadline asked = io::Clock::now();
    const List row = execute_one({sql_.read_clock, {}}).front();
    ClockReading reading{asked, io::Clock::now(), durable::from_epoch_millis(row[0]),
                         ClockNote::decode(row[1])};
    if (const std::optional<ClockNote> note = clock_.next_note(reading)) {
      const Value bytes = note->encode();
      const std::chrono::milliseconds step = note->ahead - reading.note.ahead;
      std::vector<Statement> batch{{sql_.note_clock, {bytes, row[1]}}};
      if (step.count() > 0) batch.push_back({sql_.keep_dates, {bytes, step.count()}});
      if (execute(batch).front().empty()) continue;  // another process replaced the note first
      reading.note = *note;
    }
    return clock_.set(reading);
  }
}

void Store::follow_clock(const Logger& log) {
  while (
      !io::wait_for_cancellation(InvokeContext::current().cancellation(), io::after(kBetweenClockReadings))) {
    try {
      read_clock();
    } catch (const Error& error) {
      log.debug("the journal's clock could not be read", {{"cause", error.message()}});
    }
  }
}

void Store::keep_claim(const RunRecord& run) {
  const std::lock_guard lock{claims_mutex_};
  claims_.emplace(run.id, run.holder);
  unreleased_.add();
}

void Store::renew_claims(const Logger& log) {
  while (!io::wait_for_cancellation(InvokeContext::current().cancellation(), io::after(lease_ / 3))) {
    std::vector<Statement> batch;
    {
      const std::lock_guard lock{claims_mutex_};
      for (const auto& [id, holder] : claims_) batch.push_back({sql_.renew, {id, holder, end_of_claim()}});
    }
    try {
      if (!batch.empty()) execute(batch);
    } catch (const Error& error) {
      log.warn("the claims on durable runs could not be renewed", error);
    }
  }
}

void Store::expire_all_claims() { execute_one({sql_.expire, {}}); }

std::vector<Store::Rows> Store::execute_and_announce(std::vector<Statement> batch) {
  add_announcement(batch);
  std::vector<Rows> results = execute(batch);
  signals_.due.raise({});
  return results;
}

bool Store::admit(const RunRecord& run) {
  const bool claimed = !run.holder.empty();
  const Statement insert{
      sql_.admit,
      {run.id, run.workflow, run.status, durable::epoch_millis(run.created_at),
       run.due_at ? durable::epoch_millis(*run.due_at) : end_of_claim(),
       claimed ? Value{run.holder} : Value{}, encode_for_journal(run.inputs, "inputs"),
       encode_unless_null(run.effects, "effects"), encode_unless_null(run.state, "state")}};
  if (!claimed) return !execute_and_announce({insert}).front().empty();
  if (execute_one(insert).empty()) return false;
  keep_claim(run);
  return true;
}

std::optional<RunRecord> Store::find(std::string_view id) {
  const Rows rows = execute_one({sql_.find, {id}});
  return rows.empty() ? std::nullopt : std::optional{read_run(rows.front())};
}

// A run that cannot be read is left until its claim lapses, and does not hold up the others.
std::vector<RunRecord> Store::take(const Rows& rows) {
  std::vector<RunRecord> runs;
  for (const List& row : rows) {
    try {
      keep_claim(runs.emplace_back(read_run(row)));
    } catch (const Error& error) {
      Logger::global().error("a durable run cannot be resumed", error, {{"run", row[0]}});
    }
  }
  return runs;
}

std::optional<RunRecord> Store::claim(std::string_view id) {
  std::vector<RunRecord> runs = take(execute_one({sql_.claim, {uuid_v4(), end_of_claim(), id, now()}}));
  return runs.empty() ? std::nullopt : std::optional{std::move(runs.front())};
}

std::vector<RunRecord> Store::claim_due(std::string_view workflow, std::size_t limit) {
  return take(execute_one({sql_.claim_due, {uuid_v4(), end_of_claim(), workflow, limit, now()}}));
}

void Store::release(const RunRecord& run) {
  const std::lock_guard lock{claims_mutex_};
  claims_.erase({run.id, run.holder});
  unreleased_.done();
}

std::optional<std::chrono::milliseconds> Store::time_until_due(std::string_view workflow) {
  const Value millis = execute_one({sql_.first_due, {workflow}}).front()[0];
  return millis.is_null()
             ? std::nullopt
             : std::optional{std::max(durable::from_epoch_millis(millis), kernel::WallTime{}) - time().now};
}

std::vector<Entry> Store::entries(std::string_view id) {
  std::vector<Entry> entries;
  for (const List& row : execute_one({sql_.entries, {id}})) entries.push_back({to_text(row[0]), row[1]});
  return entries;
}

ClaimState Store::commit(const RunRecord& run, const Progress& progress, const StatusChange* change) {
  std::vector<Statement> batch;
  batch.reserve(progress.entries.size() + 3);
  for (const auto& [path, bytes] : progress.entries) {
    batch.push_back({sql_.append, {run.id, run.holder, path, bytes}});
  }
  for (const std::string& path : progress.abandoned) {
    batch.push_back({sql_.abandon_waits, {run.id, run.holder, path + "/"}});
  }
  for (const kernel::Wait& wait : progress.waits) {
    batch.push_back({sql_.wait, {run.id, run.holder, wait.delivery_path, wait.token}});
  }
  const std::size_t owned = batch.size();
  batch.push_back({sql_.owned, {run.id, run.holder}});
  const bool goes_on = change && (change->status == status::kParked || change->status == status::kRunning);
  if (change) {
    batch.push_back({sql_.leave,
                     {run.id, run.holder, change->status, encode_unless_null(change->state, "the result"),
                      millis_or_null(change->due_at), now()}});
    if (!goes_on) batch.push_back({sql_.drop_waits, {run.id}});
  }
  const Rows held = (goes_on ? execute_and_announce(std::move(batch)) : execute(batch))[owned];
  if (change && !goes_on) signals_.ended.raise(run.id);
  if (held.empty()) return ClaimState::Lost;
  return held.front()[0] == status::kCancelled ? ClaimState::Cancelled : ClaimState::Held;
}

ClaimState Store::append_in_transaction(const RunRecord& run, const Entry& entry) {
  const auto added = execute_in_transaction({sql_.append, {run.id, run.holder, entry.path, entry.bytes}});
  return added == 0 ? ClaimState::Lost : ClaimState::Held;
}

std::optional<std::string> Store::deliver(std::string_view token, const Value& payload) {
  const Value entry = encode_for_journal(Map{{"value", payload}}, "the payload");
  const Rows waiting = execute_one({sql_.awaiting, {token}});
  if (waiting.empty()) return std::nullopt;
  const Value& run = waiting.front()[0];
  const auto results =
      execute_and_announce({{sql_.note, {run, waiting.front()[1], entry}}, {sql_.wake, {run, now()}}});
  return results.front().empty() ? std::nullopt : std::optional{to_text(run)};
}

bool Store::cancel(std::string_view id, const Value& error) {
  const Value state = encode_for_journal(Map{{"error", error}}, "the reason");
  const Rows cancelled =
      execute_and_announce({{sql_.cancel, {id, state, now()}}, {sql_.drop_waits, {id}}}).front();
  if (cancelled.empty()) return false;
  signals_.ended.raise(std::string{id});
  signals_.cancelled.raise(to_text(cancelled.front()[0]), std::string{id});
  return true;
}

void Store::force(std::string_view id, const Entry& note) {
  execute_and_announce(
      {{sql_.reopen, {id}}, {sql_.note, {id, note.path, note.bytes}}, {sql_.wake, {id, now()}}});
}

}  // namespace ebb::modules::durable_local
