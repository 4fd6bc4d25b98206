// The ledger's formats, and the way from each to the next.
//
// A store's schema is a list of steps, one for each format. A new ledger takes them all, and an older one
// those that it lacks, in one transaction that also removes its owners. So two formats never work on one
// ledger, and a kill leaves either the old format or the new.
//
// To change the schema, extend the last step of both stores if its format has not been released, and
// otherwise add a step. A released step never changes. What an older process needs to post late news must
// keep working.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "ledger/stores/head.hpp"

namespace ebb::ledger {

/// The version of docs/ledger-format.md that this build writes. It also reads every earlier one.
inline constexpr std::int64_t kFormatVersion = 2;

/// The SQL that makes format 1 from nothing, then format 2 from format 1, and so on.
using FormatSteps = std::array<std::string_view, kFormatVersion>;

/// The script that leads from `format`, which is 0 where there is no ledger, through the last step.
std::string steps_after(std::int64_t format, std::span<const std::string_view> steps);

/// Throws kStoreFormat unless this build can read a ledger of that version.
void check_format_version(std::string_view store, std::int64_t version);

/// Calls `try_upgrade` until it returns 0. It returns how many live owners kept it from upgrading. Throws
/// kStoreFormat if some are left after `patience`.
void upgrade_once_alone(std::string_view store, Millis patience,
                        const std::function<std::size_t()>& try_upgrade);

}  // namespace ebb::ledger
