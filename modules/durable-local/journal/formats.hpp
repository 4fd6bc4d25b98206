// The journal's formats, and the way from each to the next. A released step never changes.
#pragma once

#include <string>
#include <string_view>

#include "ebb/error.hpp"
#include "modules/durable-local/journal/database.hpp"

namespace ebb::modules::durable_local {

/// The version of docs/journal-format.md that this build writes. It also reads every earlier one.
inline constexpr int kJournalFormat = 2;

/// The script that leads from `format`, which is 0 where there is no journal, to kJournalFormat.
std::string script_after(int format, const Dialect& dialect);

/// `text` with the dialect filled in. `{runs}`, `{entries}` and `{waits}` read a journal of `format` as if
/// it were of the latest; `{live}` holds for a run that has not ended.
std::string fill_in(std::string_view text, const Dialect& dialect, int format = kJournalFormat);

/// ERR_DURABLE_JOURNAL_FORMAT.
Error unusable_journal(std::string_view name, std::string_view problem);
/// Throws that unless this build can read the format.
int require_known_format(std::string_view name, std::int64_t format);

}  // namespace ebb::modules::durable_local
