// How an operator's command reaches a journal without an application. It never creates one.
#pragma once

#include <memory>
#include <string>

#include "cli/command.hpp"
#include "modules/durable-local/journal_resource.hpp"

namespace ebb::cli {

/// Each is empty if it was not given.
struct JournalChoice {
  /// A folder, the journal.db in it, or a PostgreSQL URL.
  std::string location;
  std::string table;

  /// Adds `--journal` and `--table`.
  void declare(Command& command);
};

/// Null if none is chosen. Call it on a fiber. Throws ERR_USAGE or ERR_DURABLE_JOURNAL_FORMAT.
std::unique_ptr<modules::durable_local::OpenJournal> open_journal(const JournalChoice& choice);

}  // namespace ebb::cli
