// What a person or a manifest does to a run from outside it. None of it needs the run's steps.
#pragma once

#include <string_view>

#include "modules/durable-local/journal/store.hpp"

namespace ebb::modules::durable_local {

/// Throws ERR_DURABLE_RUN_NOT_FOUND, or ERR_DURABLE_JOURNAL_CORRUPT.
RunRecord require_run(Store& store, std::string_view id);

/// False if it has ended, or does not exist. Whoever executes it next runs its `finally`.
bool cancel_run(Store& store, std::string_view id, std::string_view reason);

/// Queues a failed run to go on from its failed step. `ledger` may be null for a run without a scope. Throws
/// ERR_DURABLE_RETRY_REFUSED, and what require_run() does.
void retry_run(Store& store, ledger::Core* ledger, std::string_view id, std::string_view reason);

/// Makes a live run due now. If it would be held for its steps it goes on with today's, unchecked; if it is
/// held for its receipts it goes on without them. False if it has ended.
bool force_run(Store& store, const RunRecord& run, std::string_view reason);

/// Store::rebind(), once no process executes the journal's runs: it would go on with the old ledger. Throws
/// ERR_DURABLE_LEDGER_MISMATCH if one still does after 15 s.
void rebind_journal(Store& store, ledger::Core& ledger);

}  // namespace ebb::modules::durable_local
