// The ledger's metrics. Each function does nothing unless metrics::is_enabled().
#pragma once

#include <cstddef>
#include <string>

#include "ebb/effects.hpp"
#include "io/clock.hpp"
#include "ledger/tree/ids.hpp"

namespace ebb::ledger {

class Core;

/// Makes the effect's counters, at zero: Prometheus sees no rise in a series that begins at one.
void declare_action_meters(const std::string& effect_id);
void count_action(const std::string& effect_id, Phase phase, Outcome outcome);

/// A commit that began at `started` has just become durable.
void count_commit(io::Deadline started, std::size_t callers);

/// Keeps the gauges of the attention list up to date until cancelled. Outlasts any failure of the store.
void watch_attention(Core& core, const CancellationToken& stop);
/// False while the store does not answer watch_attention(), or takes no writes.
bool is_store_answering();

}  // namespace ebb::ledger
