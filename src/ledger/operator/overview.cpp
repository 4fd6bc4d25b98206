#include "ledger/operator/overview.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "ledger/operator/operator.hpp"
#include "ledger/operator/reading.hpp"
#include "ledger/operator/report.hpp"
#include "ledger/operator/result.hpp"
#include "ledger/operator/side_by_side.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

constexpr std::size_t kTreesReadAtOnce = 4;
constexpr Millis kRememberedFor = std::chrono::minutes{10};

/// An owner changes a tree without changing its head.
bool has_same_tree(const Head& now, const Head& then) {
  const bool is_still = now.owner.empty() && then.owner.empty();
  return is_still && now.updated_at == then.updated_at && now.summary == then.summary &&
         now.pruned == then.pruned;
}

Value describe_member(const Stuck& stuck) {
  List waiting;
  for (const auto& [receipt, action, resources] : stuck.waiting)
    waiting.push_back(Map{{"receipt", receipt}, {"action", action}, {"resources", list_of_texts(resources)}});
  Map fields{
      {"subject", stuck.subject}, {"scope", stuck.scope}, {"resources", list_of_texts(stuck.resources)},
      {"detail", stuck.detail},   {"waiting", waiting},   {"startedAt", millis_of(stuck.started_at)}};
  if (!stuck.receipt.empty()) fields.set("receipt", stuck.receipt);
  if (!stuck.key.empty()) fields.set("key", stuck.key);
  if (stuck.tried_at) fields.set("triedAt", millis_of(*stuck.tried_at));
  return fields;
}

/// A group's description, added up member by member.
class GroupTotal {
 public:
  explicit GroupTotal(const Stuck& first) : group_{&first.group}, oldest_{first.started_at} {}

  void add(const Stuck& member) {
    ++count_;
    if (std::exchange(last_scope_, member.scope) != member.scope) ++scopes_;
    if (member.is_workers) ++left_to_worker_;
    oldest_ = std::min(oldest_, member.started_at);
    undo_reads_.insert(member.undo_reads.begin(), member.undo_reads.end());
  }

  std::size_t count() const { return count_; }

  Value value() const {
    List remedies;
    for (const Remedy remedy : group_->cause->remedies) remedies.push_back(to_string(remedy));
    return Map{{"id", group_->id},
               {"namespace", group_->name_space},
               {"action", group_->action},
               {"cause", group_->cause->name},
               {"summary", group_->cause->words},
               {"pattern", group_->pattern},
               {"remedies", remedies},
               {"count", count_},
               {"scopes", scopes_},
               {"leftToWorker", left_to_worker_},
               {"oldestAt", millis_of(oldest_)},
               {"undoReads", list_of_texts({undo_reads_.begin(), undo_reads_.end()})}};
  }

 private:
  const Group* group_;
  Time oldest_;
  std::size_t count_ = 0;
  std::size_t scopes_ = 0;
  std::size_t left_to_worker_ = 0;
  std::string_view last_scope_;
  std::set<std::string> undo_reads_;
};

}  // namespace

List Overview::rows(const std::vector<Head>& heads) {
  List rows;
  for (const auto& digest : digests_of(heads)) {
    Map row = describe(digest->head).into_map();
    row.set("resources", list_of_texts(digest->resources));
    if (!digest->result.empty()) row.set("result", digest->result);
    rows.push_back(std::move(row));
  }
  return rows;
}

Value Overview::totals() {
  const Digests digests = digests_of(Operator{core_}.attention_list());
  std::map<std::string_view, GroupTotal> by_id;
  std::size_t scopes = 0;
  for (const auto& digest : digests) {
    if (!digest->stuck.empty()) ++scopes;
    for (const Stuck& stuck : digest->stuck)
      by_id.try_emplace(stuck.group.id, stuck).first->second.add(stuck);
  }
  std::multimap<std::size_t, const GroupTotal*, std::greater<>> by_size;
  for (const auto& [id, total] : by_id) by_size.emplace(total.count(), &total);
  List groups;
  for (const auto& [count, total] : by_size) groups.push_back(total->value());
  return Map{{"scopes", scopes}, {"groups", groups}};
}

std::vector<Stuck> Overview::stuck(std::string_view group) {
  std::vector<Stuck> members;
  for (const auto& digest : digests_of(Operator{core_}.attention_list())) {
    std::ranges::copy_if(digest->stuck, std::back_inserter(members),
                         [&](const Stuck& stuck) { return group.empty() || stuck.group.id == group; });
  }
  return members;
}

Overview::Digests Overview::digests_of(const std::vector<Head>& heads) {
  Digests digests = recall(heads);
  std::vector<std::size_t> missing;
  for (std::size_t index = 0; index < heads.size(); ++index) {
    if (!digests[index]) missing.push_back(index);
  }
  side_by_side(missing.size(), kTreesReadAtOnce, [&](std::size_t turn) {
    const std::size_t index = missing[turn];
    digests[index] = std::make_shared<const Digest>(read(heads[index]));
    const std::lock_guard lock{mutex_};
    remembered_[heads[index].id] = {digests[index], core_.environment().uptime()};
  });
  return digests;
}

/// Null for each that has to be read.
Overview::Digests Overview::recall(const std::vector<Head>& heads) {
  const Millis now = core_.environment().uptime();
  const std::lock_guard lock{mutex_};
  std::erase_if(remembered_, [&](const auto& entry) { return now - entry.second.used_at > kRememberedFor; });
  Digests digests;
  for (const Head& head : heads) {
    const auto found = remembered_.find(head.id);
    const bool is_current = found != remembered_.end() && has_same_tree(head, found->second.digest->head);
    if (is_current) found->second.used_at = now;
    digests.push_back(is_current ? found->second.digest : nullptr);
  }
  return digests;
}

Overview::Digest Overview::read(const Head& head) const {
  try {
    const Reading reading{core_, head.id};
    if (reading.subject().scope) {
      const Tree& tree = reading.outlook();
      Digest digest{reading.head(), result_of_scope(tree, tree.root()), resources_of(tree)};
      if (reading.head().summary.attention != 0) digest.stuck = stuck_in(reading.head(), tree);
      return digest;
    }
  } catch (const Error& error) {
    if (error.code() != kStoreCorrupt) throw;
    if (head.summary.attention != 0) return {.head = head, .stuck = {stuck_unreadable(head)}};
    // Only a dismissal leaves a reason on a head that wants no attention.
    if (!head.summary.reason.empty()) return {.head = head, .result = "dismissed"};
  }
  if (head.summary.attention & kUnreadable) return {.head = head, .stuck = {stuck_unreadable(head)}};
  return {head};
}

Value preview_of(Core& core, std::span<const Stuck> members, std::size_t first, std::size_t count) {
  GroupTotal total{members.front()};
  for (const Stuck& member : members) total.add(member);
  List shown;
  for (const Stuck& member : members.subspan(first, std::min(count, members.size() - first)))
    shown.push_back(describe_member(member));
  return Map{{"group", total.value()},
             {"workers", Operator{core}.workers(members.front().group.name_space)},
             {"members", shown}};
}

EffectError no_such_group(std::string_view id) {
  return {"EFFECT_SCOPE_NOT_FOUND",
          fmt::format("nothing is stuck in the group '{}' now; `ebb effects groups` lists the groups",
                      storable_text(id, kMaxNameBytes))};
}

}  // namespace ebb::ledger
