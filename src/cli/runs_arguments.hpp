// What the commands of `ebb runs` share.
#pragma once

#include <functional>
#include <string>

#include "cli/application.hpp"
#include "cli/named_journal.hpp"

namespace ebb::cli {

struct RunsArguments {
  /// Its `app` is the application whose journals are meant.
  LedgerChoice ledger;
  JournalChoice journal;
  bool json = false;
  std::string id;
  std::string reason;

  std::string status;
  std::string workflow;
  std::string token;
  std::string after;
  /// Zero for the command's own default.
  std::size_t limit = 0;

  bool payloads = false;
  bool dry_run = false;
  std::string payload = "{}";
  std::string keep;

  void print(const Value& answer, const std::string& text) const;
};

struct ChosenJournals {
  /// There is at least one.
  std::vector<modules::durable_local::Store*> stores;
  /// Null if `--journal` was given. Its ledger is a temporary one, so that the real one may be down.
  const LoadedApplication* application = nullptr;
};

/// Calls `use` on a fiber, and returns its exit code.
int with_journals(const RunsArguments& arguments, const std::function<int(const ChosenJournals&)>& use);

int check_deploy(const RunsArguments& arguments);
int rebind_journals(const RunsArguments& arguments);

}  // namespace ebb::cli
