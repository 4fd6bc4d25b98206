// One run as a person sees it. These values are also the JSON of `ebb runs`.
//
// Times count milliseconds from the epoch, by the wall clock. One past the year 9999 stands for "never", and
// is left out.
#pragma once

#include "modules/durable-local/journal/store.hpp"

namespace ebb::modules::durable_local {

/// `{id, workflow, status, reason, journal, createdAt, endedAt?, dueAt?, scope?}`.
Map summary_of(Store& store, const RunRecord& run);

struct Detail {
  bool with_payloads = false;
  /// The latest are kept.
  std::size_t most_steps = 1000;
};

/// The summary, plus `{error?, waits, steps, notes, payloads?: {inputs, result?, error?}}`.
/// - error: `{code, message}`
/// - waits: `{path, resource?, token?, until?}`
/// - steps: `{number, path, status, attempt, calls? or decision?, startedAt?, endedAt?, error?, payloads?:
///   {inputs?, output?, error?}}`. The first that the run ever took has the number 1. A status is "done",
///   "failed", "waiting", "running" or "unfinished".
/// - notes: `{at?, action: retry|resume, reason}`
Map report_on(Store& store, const RunRecord& run, const Detail& detail);

}  // namespace ebb::modules::durable_local
