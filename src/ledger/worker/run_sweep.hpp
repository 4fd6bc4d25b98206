// Compares the open trees of durable runs with the journals. Nothing else would ever look at a tree whose
// run is gone, since the worker leaves a run's boundaries to the run.
#pragma once

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// One pass over this namespace, without threads. It lists a tree whose run is missing or held, unlists one
/// whose run is back or has ended, and ends one whose run has ended or is missing with nothing at stake. It
/// reads no other tree, and skips those that are in use. Throws if the store or a journal fails.
///
/// It stops after the page in hand once `ending` is cancelled, and after the tree in hand once `stop` is.
void sweep_runs(Core& core, const CancellationToken& ending = {}, const CancellationToken& stop = {});

/// Until `ending`: sweeps at once, again when the owners that were alive then may have lapsed, and then
/// rarely. It starts over with each new owner, whose runs others may have listed. Outlasts any failure.
void keep_sweeping_runs(Core& core, const CancellationToken& ending, const CancellationToken& stop);

}  // namespace ebb::ledger
