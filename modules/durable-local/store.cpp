#include "modules/durable-local/store.hpp"

#include "io/fiber.hpp"
#include "kernel/host.hpp"
#include "modules/durable/times.hpp"
#include "value/random.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

Value millis_or_null(const std::optional<kernel::WallTime>& time) {
  return time ? Value{durable::epoch_millis(*time)} : Value{};
}

Value stow_unless_null(const Value& value, std::string_view what) {
  return value.is_null() ? Value{} : stow(value, what, kMaxEncodedBytes);
}

RunRecord read_run(const List& row) {
  return {.id = to_text(row[0]),
          .workflow = to_text(row[1]),
          .status = to_text(row[2]),
          .created_at = durable::from_epoch_millis(row[3]),
          .due_at = row[4].is_null() ? std::nullopt : std::optional{durable::from_epoch_millis(row[4])},
          .holder = row[5].is_null() ? "" : to_text(row[5]),
          .inputs = unstow(row[6]),
          .effects = unstow(row[7]),
          .state = unstow(row[8])};
}

std::chrono::milliseconds read_lease(ResourceContext& ctx) {
  const std::string setting = kernel::Host::of(ctx).environment("EBB_LEASE").value_or("");
  return parse_duration(trim(setting).empty() ? "10s" : setting);
}

}  // namespace

Store::Store(ResourceContext& ctx, const Dialect& dialect)
    : sql_{journal_statements(dialect)}, lease_{read_lease(ctx)} {}

Chain Store::renewing_claims(Chain opened, ResourceContext& ctx) {
  return std::move(opened).effect("renew claims", [this, &ctx] {
    const Inverse stop_renewing = ctx.spawn([this, &ctx] { renew_claims(ctx.log()); });
    return Done{[this, stop_renewing] {
      unreleased_.wait();
      stop_renewing();
    }};
  });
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
      for (const auto& [id, holder] : claims_) batch.push_back({sql_.renew, {id, holder, lease_.count()}});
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
  const Statement insert{sql_.admit,
                         {run.id, run.workflow, run.status, durable::epoch_millis(run.created_at),
                          millis_or_null(run.due_at), lease_.count(), claimed ? Value{run.holder} : Value{},
                          stow(run.inputs, "inputs"), stow_unless_null(run.effects, "effects")}};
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
  std::vector<RunRecord> runs = take(execute_one({sql_.claim, {uuid_v4(), lease_.count(), id}}));
  return runs.empty() ? std::nullopt : std::optional{std::move(runs.front())};
}

std::vector<RunRecord> Store::claim_due(std::string_view workflow, std::size_t limit) {
  return take(execute_one({sql_.claim_due, {uuid_v4(), lease_.count(), workflow, limit}}));
}

void Store::release(const RunRecord& run) {
  const std::lock_guard lock{claims_mutex_};
  claims_.erase({run.id, run.holder});
  unreleased_.done();
}

std::optional<std::chrono::milliseconds> Store::time_until_due(std::string_view workflow) {
  const Value millis = execute_one({sql_.until_due, {workflow}}).front()[0];
  return millis.is_null() ? std::nullopt : std::optional{std::chrono::milliseconds{millis.as_int()}};
}

std::vector<Entry> Store::entries(std::string_view id) {
  std::vector<Entry> entries;
  for (const List& row : execute_one({sql_.entries, {id}})) entries.push_back({to_text(row[0]), row[1]});
  return entries;
}

OwnedTree Store::commit(const RunRecord& run, const Progress& progress, const Ending* ending) {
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
  const bool goes_on = ending && (ending->status == status::kParked || ending->status == status::kRunning);
  if (ending) {
    batch.push_back({sql_.leave,
                     {run.id, run.holder, ending->status, stow_unless_null(ending->state, "the result"),
                      millis_or_null(ending->due_at)}});
    if (!goes_on) batch.push_back({sql_.drop_waits, {run.id}});
  }
  const Rows held = (goes_on ? execute_and_announce(std::move(batch)) : execute(batch))[owned];
  if (ending && !goes_on) signals_.ended.raise(run.id);
  if (held.empty()) return OwnedTree::Lost;
  return held.front()[0] == status::kCancelled ? OwnedTree::Cancelled : OwnedTree::Held;
}

OwnedTree Store::append_in_transaction(const RunRecord& run, const Entry& entry) {
  const auto added = execute_in_transaction({sql_.append, {run.id, run.holder, entry.path, entry.bytes}});
  return added == 0 ? OwnedTree::Lost : OwnedTree::Held;
}

std::optional<std::string> Store::deliver(std::string_view token, const Value& payload) {
  const Value entry = stow(Map{{"value", payload}}, "the payload");
  const Rows waiting = execute_one({sql_.awaiting, {token}});
  if (waiting.empty()) return std::nullopt;
  const Value& run = waiting.front()[0];
  const auto results =
      execute_and_announce({{sql_.note, {run, waiting.front()[1], entry}}, {sql_.wake, {run}}});
  return results.front().empty() ? std::nullopt : std::optional{to_text(run)};
}

bool Store::cancel(std::string_view id, const Value& error) {
  const Value state = stow(Map{{"error", error}}, "the reason");
  const Rows cancelled = execute_and_announce({{sql_.cancel, {id, state}}, {sql_.drop_waits, {id}}}).front();
  if (cancelled.empty()) return false;
  signals_.ended.raise(std::string{id});
  signals_.cancelled.raise(to_text(cancelled.front()[0]), std::string{id});
  return true;
}

void Store::force(std::string_view id, const Entry& note) {
  execute_and_announce({{sql_.reopen, {id}}, {sql_.note, {id, note.path, note.bytes}}, {sql_.wake, {id}}});
}

}  // namespace ebb::modules::durable_local
