// Actors in place of a process's threads.
#pragma once

#include <functional>
#include <memory>

#include "ledger/owner/core.hpp"
#include "tests/simulation/harness/machine.hpp"

namespace ebb::simulation {

/// What the driver of a simulated journal throws. As in life, it is not what the ledger's does.
inline constexpr std::string_view kJournalUnavailable = "JOURNAL_UNAVAILABLE";

/// Options for a ledger that starts no thread and logs nothing.
ledger::Options simulated_options(std::shared_ptr<ledger::Environment> environment,
                                  CancellationToken shutdown = {});

/// False if `work` failed because a store or the process was down. Other errors pass.
bool despite_outages(const std::function<void()>& work);

/// Does the chore again and again, until the machine dies.
void repeat(Stage& stage, Machine& machine, Millis longest_pause, std::function<void()> chore);

/// Keeps the lease, and runs the worker.
void start_ledger_chores(Stage& stage, Machine& machine, ledger::Core& core);

}  // namespace ebb::simulation
