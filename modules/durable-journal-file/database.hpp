// The journal in a folder: one SQLite database, whose write-ahead log lets concurrent runs share each sync
// and drops a torn last write.
#pragma once

#include <filesystem>
#include <memory>

#include "modules/durable-local/journal/database.hpp"

namespace ebb::modules::durable_journal_file {

const durable_local::Dialect& sqlite_dialect();

/// Throws ERR_DURABLE_JOURNAL_FORMAT for a folder that holds something else, or nothing unless `may_create`.
std::unique_ptr<durable_local::Database> open_database(const std::filesystem::path& folder, bool may_create);

}  // namespace ebb::modules::durable_journal_file
