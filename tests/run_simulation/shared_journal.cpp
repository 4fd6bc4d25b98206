#include "tests/run_simulation/shared_journal.hpp"

#include "modules/durable-local/journal/formats.hpp"
#include "modules/durable-local/journal/records.hpp"

namespace ebb::simulation::runs {
namespace {

constexpr std::string_view kTriggers = R"(
  CREATE TABLE happenings (what TEXT, run TEXT, owner TEXT, detail TEXT);
  CREATE TRIGGER entry AFTER INSERT ON entries WHEN NEW.path NOT LIKE '%/delivery' BEGIN
    INSERT INTO happenings SELECT 'entry', id, owner, NEW.path FROM runs WHERE id = NEW.run AND ended_at IS NULL
      AND status <> 'failed';
  END;
  CREATE TRIGGER wait AFTER INSERT ON waits BEGIN
    INSERT INTO happenings SELECT 'wait', id, owner, NEW.token FROM runs WHERE id = NEW.run;
  END;
  CREATE TRIGGER status AFTER UPDATE OF status ON runs WHEN OLD.status <> NEW.status BEGIN
    INSERT INTO happenings SELECT NEW.status, NEW.id, OLD.owner, NULL
      WHERE NEW.status IN ('completed', 'failed', 'cancelled');
    INSERT INTO happenings SELECT 'retried', NEW.id, NULL, NULL WHERE OLD.status = 'failed';
  END;
  CREATE TRIGGER version AFTER UPDATE OF version ON runs WHEN OLD.version <> NEW.version BEGIN
    INSERT INTO happenings VALUES ('adopted', NEW.id, NEW.owner, NULL);
  END;
  CREATE TRIGGER held AFTER UPDATE OF held ON runs
      WHEN (OLD.held IS NULL) <> (NEW.held IS NULL) AND NEW.ended_at IS NULL BEGIN
    INSERT INTO happenings VALUES (iif(NEW.held IS NULL, 'released', 'held'), NEW.id, OLD.owner, NEW.held);
  END;)";

std::string text_of(const Value& column) { return column.is_null() ? "" : std::string{column.as_string()}; }

/// The journal adds a dot and a number to the ledger's id of an owner.
std::string owner_in(const Value& column) {
  const std::string row_id = text_of(column);
  return row_id.substr(0, row_id.rfind('.'));
}

Value decoded(const Value& column) {
  return column.is_null() ? Value{} : engine::decode_from_journal(column);
}

}  // namespace

SharedJournal::SharedJournal(Listener listener) : listener_{std::move(listener)} {
  database_.sqlite().run_script(kTriggers);
}

std::vector<engine::Rows> SharedJournal::execute(std::span<const engine::Query> batch,
                                                 const Machine& writer) {
  db::Sqlite& sqlite = database_.sqlite();
  const std::int64_t changes_before = sqlite.total_changes();
  std::vector<engine::Rows> results = database_.execute(batch);
  if (sqlite.total_changes() == changes_before) return results;
  const List happenings = sqlite.query("SELECT * FROM happenings ORDER BY rowid");
  if (!happenings.empty()) sqlite.run("DELETE FROM happenings");
  for (const Value& row : happenings)
    listener_({text_of(row["what"]), text_of(row["run"]), owner_in(row["owner"]), text_of(row["detail"])},
              writer);
  return results;
}

std::optional<StoredRun> SharedJournal::find(const std::string& run) {
  const List rows = database_.sqlite().query(
      "SELECT workflow, status, version, held, owner, effects, iif(status = 'failed', state, NULL) AS "
      "failure "
      "FROM runs WHERE id = ?",
      {run});
  if (rows.empty()) return std::nullopt;
  const Value& row = rows[0];
  return StoredRun{.id = run,
                   .workflow = text_of(row["workflow"]),
                   .status = text_of(row["status"]),
                   .version = text_of(row["version"]),
                   .held = text_of(row["held"]),
                   .owner = owner_in(row["owner"]),
                   .tree = text_of(decoded(row["effects"])["id"]),
                   .error_code = text_of(decoded(row["failure"])["error"]["code"])};
}

std::vector<std::string> SharedJournal::open_waits(const std::string& run) {
  std::vector<std::string> tokens;
  for (const Value& row : database_.sqlite().query(
           "SELECT token FROM waits WHERE run = ? AND state = 'open' ORDER BY token", {run}))
    tokens.push_back(text_of(row["token"]));
  return tokens;
}

std::optional<ledger::Time> SharedJournal::lease_end(const std::string& owner) {
  const List rows = database_.sqlite().query("SELECT expires_at FROM owners WHERE id LIKE ?", {owner + ".%"});
  if (rows.empty()) return std::nullopt;
  return ledger::Time{Millis{rows[0]["expires_at"].as_int()}};
}

int FaultyDatabase::format() {
  link_.arrive();
  return link_.answer(engine::kJournalFormat);
}

std::vector<engine::Rows> FaultyDatabase::execute(std::span<const engine::Query> batch) {
  link_.arrive();
  link_.may_hold_up([&] {
    return [this, late = std::vector(batch.begin(), batch.end())] {
      try {
        shared_.execute(late, machine_);
      } catch (const Error& error) {
        // Nobody is left to hear that it came too late.
        if (!error.code().starts_with("SQLITE_CONSTRAINT")) throw;
      }
    };
  });
  return link_.answer(shared_.execute(batch, machine_));
}

}  // namespace ebb::simulation::runs
