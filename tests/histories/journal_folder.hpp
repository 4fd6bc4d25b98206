// Runs real workflows on a journal in a folder, and reads and rewrites its tables between two runs.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "modules/durable-local/deploys/outline.hpp"
#include "modules/durable-local/journal/history.hpp"

namespace ebb::modules::durable_local {

/// The `steps` of each workflow, as YAML on one line, by its name. They may call `ok`, `other`, `wait` and
/// `flaky`, which fails for as long as `variables.divisor` is 0.
using Workflows = std::map<std::string, std::string>;

class JournalFolder {
 public:
  /// `resources` are more documents. The application imports `library` as `Lib`.
  explicit JournalFolder(const Workflows& workflows, const std::string& resources = "",
                         const std::string& library = "kind: Telo.Library\nmetadata: { name: Lib }\n");
  JournalFolder(const JournalFolder&) = delete;
  JournalFolder& operator=(const JournalFolder&) = delete;
  ~JournalFolder();

  Outline outline(const std::string& workflow) const;
  Value fingerprint(const std::string& workflow) const;

  /// Starts or continues one run of each workflow, with that name as its id, until all wait or have ended.
  void run(int divisor = 0) const;
  History history(const std::string& run) const;
  /// One of the table `runs`, as text.
  std::string column(const std::string& run, std::string_view name) const;
  /// Empty unless the run failed.
  std::string error_code(const std::string& run) const;
  /// Deploys this application in the place of `older`: takes a copy of its journal.
  void take_journal_of(const JournalFolder& older) const;
  /// Makes each run due, with this history in place of its own.
  void reopen(const std::map<std::string, History>& histories) const;

 private:
  std::filesystem::path folder_;
  manifest::Graph graph_;
};

}  // namespace ebb::modules::durable_local
