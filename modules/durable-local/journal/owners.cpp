#include "modules/durable-local/journal/owners.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "modules/durable-local/journal/records.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

std::atomic<int> journals_opened = 0;

}  // namespace

Owners::Owners(Tables& tables)
    : tables_{tables},
      suffix_{fmt::format(".{}", ++journals_opened)},
      // One that got no answer may land after a later one, and must not shorten the lease.
      join_{tables.sql(R"(INSERT INTO {p}owners AS o VALUES ($1, $2, $3)
          ON CONFLICT (id) DO UPDATE SET expires_at = {greatest}(o.expires_at, $2))")},
      renew_{tables.sql(R"(UPDATE {p}owners SET expires_at = {greatest}(expires_at, $2), workflows = $3
          WHERE id = $1 RETURNING 1)")},
      leave_{tables.sql("DELETE FROM {p}owners WHERE id = $1")},
      remove_lapsed_{tables.sql("DELETE FROM {p}owners WHERE expires_at <= $1 AND id <> $2")},
      remove_all_{tables.sql("DELETE FROM {p}owners")},
      free_runs_{tables.sql(R"(UPDATE {p}runs SET owner = NULL, claim = NULL, held = NULL, due_at = $1
          WHERE owner IS NOT NULL AND owner NOT IN (SELECT id FROM {p}owners) RETURNING 1)")},
      live_{tables.sql("SELECT id, workflows FROM {p}owners WHERE expires_at > $1 ORDER BY id")} {}

void Owners::declare(const std::string& workflow) {
  const std::lock_guard lock{mutex_};
  if (std::ranges::count(workflows_, Value{workflow}) == 0) workflows_.push_back(workflow);
}

List Owners::parameters(const std::string& owner, std::chrono::milliseconds lease) {
  const std::lock_guard lock{mutex_};
  return {row_id(owner), tables_.now() + lease.count(), encode_for_journal(workflows_, "workflows")};
}

void Owners::join(const std::string& owner, std::chrono::milliseconds lease) {
  tables_.execute_one(join_, parameters(owner, lease));
}

bool Owners::renew(const std::string& owner, std::chrono::milliseconds lease) {
  return !tables_.execute_one(renew_, parameters(owner, lease)).empty();
}

void Owners::leave(const std::string& owner) { remove({&leave_, {row_id(owner)}}); }

void Owners::remove_lapsed(const std::string& but) {
  remove({&remove_lapsed_, {tables_.now(), row_id(but)}});
}

void Owners::remove_all() { remove({&remove_all_}); }

void Owners::remove(Statement removal) {
  const Rows freed = tables_.execute({std::move(removal), {&free_runs_, {tables_.now()}}}).back();
  if (!freed.empty()) tables_.execute_and_announce({});
}

std::vector<LiveOwner> Owners::live() {
  std::vector<LiveOwner> owners;
  if (!tables_.is_current()) return owners;
  for (const List& row : tables_.execute_one(live_, {tables_.now()})) {
    LiveOwner& owner = owners.emplace_back(LiveOwner{to_text(row[0])});
    const Value workflows = decode_from_journal(row[1]);
    for (const Value& workflow : workflows.as_list()) owner.workflows.insert(to_text(workflow));
  }
  return owners;
}

}  // namespace ebb::modules::durable_local
