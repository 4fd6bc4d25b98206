#include "cli/runs_arguments.hpp"

#include <fmt/format.h>

#include "cli/interruption.hpp"
#include "io/loop_group.hpp"

namespace ebb::cli {

void RunsArguments::print(const Value& answer, const std::string& text) const {
  fmt::print("{}", json ? to_json(answer, 2) + "\n" : text);
}

int with_journals(const RunsArguments& arguments, const std::function<int(const ChosenJournals&)>& use) {
  int exit_code = kFailed;
  if (!arguments.journal.location.empty() || !arguments.journal.table.empty()) {
    io::run([&] { exit_code = use({{&open_journal(arguments.journal)->store}}); });
    return exit_code;
  }
  const Interruption interruption;
  const LedgerChoice without_ledger{.location = "memory", .app = arguments.ledger.app};
  with_application(without_ledger, interruption.token(), [&](const LoadedApplication& application) {
    if (application.why_no_journal) throw Error{*application.why_no_journal};
    if (application.journals.empty()) {
      throw Error{"ERR_USAGE",
                  fmt::format("{} has no journal; name another application with --app, or give --journal",
                              arguments.ledger.app)};
    }
    exit_code = use({application.stores(), &application});
  });
  return exit_code;
}

}  // namespace ebb::cli
