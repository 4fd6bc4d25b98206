#include "tests/histories/journal_folder.hpp"

#include <fstream>

#include <fmt/core.h>

#include "db/sqlite.hpp"
#include "ebb/runtime.hpp"
#include "manifest/load.hpp"
#include "modules/durable-local/deploys/fingerprint.hpp"
#include "modules/durable-local/journal/records.hpp"
#include "runtime/builtin_modules.hpp"
#include "value/random.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

constexpr std::string_view kApplication = R"(
kind: Telo.Application
metadata: { name: Histories }
imports: { Run: "ebb:run", Durable: "ebb:durable", Local: "ebb:durable-local", Files: "ebb:durable-journal-file",
  Lease: "ebb:lease", Once: "ebb:idempotency", Keys: "ebb:kv-store-memory", Cache: "ebb:cache",
  Cached: "ebb:cache-memory", Sql: "ebb:sql", SQLite: "ebb:sqlite", Lib: ./lib }
variables: { folder: { env: FOLDER, type: string }, divisor: { env: DIVISOR, type: integer } }
)";

constexpr std::string_view kCommonResources = R"(
--- { kind: Files.Journal, metadata: { name: journal }, directory: !cel variables.folder }
--- { kind: Run.Value, metadata: { name: ok }, value: 1 }
--- { kind: Run.Value, metadata: { name: other }, value: 2 }
--- { kind: Run.Value, metadata: { name: flaky }, value: !cel "1 / variables.divisor" }
--- { kind: Durable.Await, metadata: { name: wait } }
)";

}  // namespace

JournalFolder::JournalFolder(const Workflows& workflows, const std::string& resources,
                             const std::string& library)
    : folder_{std::filesystem::temp_directory_path() / ("ebb-histories-" + uuid_v4())} {
  std::string targets;
  std::string documents;
  for (const auto& [name, steps] : workflows) {
    targets += fmt::format("{{ invoke: !ref {} }}, ", name);
    documents += fmt::format(
        "---\nkind: Local.Workflow\nmetadata: {{ name: {0} }}\njournal: !ref journal\nrunId: {0}\nsteps: "
        "{1}\n",
        name, steps);
  }
  std::filesystem::create_directories(folder_ / "lib");
  std::ofstream{folder_ / "lib/telo.yaml"} << library;
  std::ofstream{folder_ / "telo.yaml"} << kApplication << "targets: [" << targets << "]" << kCommonResources
                                       << documents << resources;
  static const kernel::Modules kModules = builtin_modules();
  manifest::Loaded loaded = manifest::load(folder_, kModules.catalogue());
  for (const auto& diagnostic : loaded.diagnostics) throw Error{diagnostic.code, diagnostic.message};
  graph_ = std::move(loaded.graph);
}

JournalFolder::~JournalFolder() { std::filesystem::remove_all(folder_); }

Outline JournalFolder::outline(const std::string& workflow) const {
  return outline_of(*graph_.root->scope->named.at(workflow));
}

Value JournalFolder::fingerprint(const std::string& workflow) const {
  return fingerprint_of(*graph_.root->scope->named.at(workflow), folder_.string());
}

void JournalFolder::run(int divisor) const {
  Runtime{}.run(folder_, {.environment = {{"FOLDER", folder_ / "runs"}, {"DIVISOR", std::to_string(divisor)}},
                          .loops = 1,
                          .errors = [](std::string_view) {}});
}

History JournalFolder::history(const std::string& run) const {
  db::Sqlite journal{folder_ / "runs/journal.db"};
  History history;
  for (const Value& row : journal.query("SELECT path, entry, made_at FROM entries WHERE run = ?", {run}))
    history.emplace(row["path"].as_string(), Recorded{row["entry"], row["made_at"].as_int()});
  return history;
}

std::string JournalFolder::column(const std::string& run, std::string_view name) const {
  db::Sqlite journal{folder_ / "runs/journal.db"};
  return to_text(journal.query(fmt::format("SELECT coalesce({}, '') AS it FROM runs WHERE id = ?", name),
                               {run})[0]["it"]);
}

std::string JournalFolder::error_code(const std::string& run) const {
  db::Sqlite journal{folder_ / "runs/journal.db"};
  const List failed = journal.query("SELECT state FROM runs WHERE id = ? AND status = 'failed'", {run});
  return failed.empty() ? "" : to_text(decode_from_journal(failed[0]["state"])["error"]["code"]);
}

void JournalFolder::take_journal_of(const JournalFolder& older) const {
  std::filesystem::copy(older.folder_ / "runs", folder_ / "runs", std::filesystem::copy_options::recursive);
}

void JournalFolder::reopen(const std::map<std::string, History>& histories) const {
  db::Sqlite journal{folder_ / "runs/journal.db"};
  journal.transaction([&] {
    for (const auto& [run, history] : histories) {
      journal.run("UPDATE runs SET status = 'running', state = NULL, due_at = 0 WHERE id = ?", {run});
      journal.run("DELETE FROM waits WHERE run = ?", {run});
      journal.run("DELETE FROM entries WHERE run = ?", {run});
      for (const auto& [path, recorded] : history)
        journal.run("INSERT INTO entries (run, path, entry, made_at) VALUES (?, ?, ?, ?)",
                    {run, path, recorded.bytes, recorded.at});
    }
  });
}

}  // namespace ebb::modules::durable_local
