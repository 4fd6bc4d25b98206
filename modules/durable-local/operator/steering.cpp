#include "modules/durable-local/operator/steering.hpp"

#include <fmt/core.h>

#include "io/fiber.hpp"
#include "ledger/tree/storable.hpp"
#include "modules/durable-local/replay/execution.hpp"
#include "modules/durable-local/replay/failed_steps.hpp"
#include "value/random.hpp"

namespace ebb::modules::durable_local {
namespace {

Entry note_of(Store& store, std::string_view prefix, std::string_view reason, Map fields = {}) {
  const std::string path = std::string{prefix} + uuid_v4();
  fields.set("value", ledger::storable_text(reason));
  return {path, encode_for_journal(fields, path), store.tables().now() * kMicrosInMilli};
}

[[noreturn]] void refuse_retry(const RunRecord& run, std::string_view why) {
  throw Error{"ERR_DURABLE_RETRY_REFUSED",
              fmt::format("run '{}' cannot be retried: {}", run.id, why),
              {.data = Map{{"run", run.id}, {"status", run.visible_status()}}}};
}

/// Format 1 failed a run whose steps had changed.
bool failed_for_its_steps(const RunRecord& run) {
  const Value& code = run.state["error"]["code"];
  return code == "ERR_DURABLE_MANIFEST_CHANGED" || code == "ERR_JOURNAL_ENTRY_MISMATCH";
}

}  // namespace

RunRecord require_run(Store& store, std::string_view id) {
  std::optional<RunRecord> run = store.runs().find(id);
  if (!run) throw no_such_run(id);
  if (!run->damage.empty()) throw Error{"ERR_DURABLE_JOURNAL_CORRUPT", run->damage};
  return *std::move(run);
}

bool cancel_run(Store& store, std::string_view id, std::string_view reason) {
  return store.runs().cancel(id, store_error({"ERR_DURABLE_RUN_CANCELLED", std::string{reason}}));
}

// The ledger is told first. Should the journal then not be, the run stays failed and can be retried again.
void retry_run(Store& store, ledger::Core* ledger, std::string_view id, std::string_view reason) {
  const RunRecord run = require_run(store, id);
  if (run.status != status::kFailed)
    refuse_retry(run, fmt::format("it is {}, not failed", run.visible_status()));
  const History history = store.runs().load(id).history;
  Progress progress;
  List repeated;
  for (std::string& path : entries_to_retry(history)) {
    const Recorded& forgotten = history.at(path);
    const Value entry = decode_from_journal(forgotten.bytes);
    if (!entry["target"].is_null() && entry["error"].is_null()) repeated.push_back(path);
    progress.archived.push_back({path, forgotten.bytes, forgotten.at});
    progress.removed.push_back(std::move(path));
  }
  progress.entries = {note_of(store, kRetryPath, reason, {{"repeats", std::move(repeated)}})};
  if (!run.effects.is_null()) {
    if (!ledger) refuse_retry(run, "the ledger that has its receipts is not at hand");
    store.require_ledger(*ledger);
    ledger::allow_retry(*ledger, run.scope(), reason);
  }
  if (!store.runs().reopen(run, progress)) refuse_retry(run, "someone else has just done so");
}

bool force_run(Store& store, const RunRecord& run, std::string_view reason) {
  const Entry note = note_of(store, kOverridePath, reason);
  if (run.has_ended()) return failed_for_its_steps(run) && store.runs().reopen(run, {.entries = {note}});
  const bool lacks_receipts = !run.held.empty() && run.state["hold"] == kHeldForReceipts;
  store.runs().force(run.id, note, lacks_receipts);
  return true;
}

void rebind_journal(Store& store, ledger::Core& ledger) {
  constexpr std::chrono::seconds kPatience{15};
  constexpr std::chrono::milliseconds kPause{100};
  if (store.is_bound_to(ledger)) return;
  for (const io::Deadline give_up_at = io::after(kPatience); !store.owners().live().empty();) {
    if (io::Clock::now() >= give_up_at) {
      throw Error{
          "ERR_DURABLE_LEDGER_MISMATCH",
          fmt::format("a process is still executing the runs of the journal {}, with the ledger that it "
                      "has. Stop every such process, then try again",
                      store.name())};
    }
    io::sleep_for(kPause, InvokeContext::current().cancellation());
  }
  store.rebind(ledger);
}

}  // namespace ebb::modules::durable_local
