#include "ledger/operator/group_change.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include <fmt/format.h>

#include "ebb/log.hpp"
#include "ledger/calls/dismiss.hpp"
#include "ledger/calls/queued.hpp"
#include "ledger/calls/reconcile.hpp"
#include "ledger/calls/rollback.hpp"
#include "ledger/calls/undo.hpp"
#include "ledger/calls/waiting.hpp"
#include "ledger/operator/advice.hpp"
#include "ledger/operator/operator.hpp"
#include "ledger/operator/reading.hpp"
#include "ledger/operator/side_by_side.hpp"
#include "ledger/tree/plan.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

constexpr std::size_t kTreesChangedAtOnce = 16;

struct Member {
  std::string subject;
  /// Empty until it is decided.
  std::string_view result{};
  std::string message{};

  void end(std::string_view as, std::string why = {}) {
    result = as;
    message = std::move(why);
  }
  void skip() { end("skipped", "The command was interrupted."); }
};

[[noreturn]] void refuse_group_change(std::string why) {
  throw EffectError{"EFFECT_INVALID", std::move(why)};
}

/// The members that one tree has.
class TreeChange {
 public:
  TreeChange(Core& core, const GroupChange& change, const CancellationToken& stop, std::string tree,
             std::vector<Member*> members)
      : core_{core}, change_{change}, stop_{stop}, tree_{std::move(tree)}, members_{std::move(members)} {}

  void run() {
    if (stop_.is_cancelled()) {
      for (Member* member : members_) member->skip();
      return;
    }
    try {
      if (!sift_by_reading()) return;
      if (is_unreadable_) {
        const bool was_left = Operator{core_}.dismiss(tree_, change_.reason);
        for (Member* member : members_) member->end(was_left ? "done" : "changed");
      } else {
        change_held_tree();
      }
    } catch (const Error& error) {
      for (Member* member : members_) member->end("failed", redact_secrets(error.message()));
    }
  }

 private:
  /// Leaves in `members_` those that are worth taking the tree for. False if there are none.
  bool sift_by_reading() {
    std::map<std::string, Stuck> by_name;
    for (Stuck& stuck : read_what_is_stuck()) by_name.emplace(parse_id(stuck.subject).name, std::move(stuck));
    std::erase_if(members_, [&](Member* member) {
      const auto found = by_name.find(parse_id(member->subject).name);
      return !is_as_seen(*member, found == by_name.end() ? std::nullopt : std::optional{found->second});
    });
    if (members_.empty()) return false;
    const Stuck& first = by_name.at(parse_id(members_.front()->subject).name);
    check_group_change(change_, first);
    is_unreadable_ = first.group.cause->name == "unreadable";
    return true;
  }

  std::vector<Stuck> read_what_is_stuck() const {
    try {
      const Reading reading{core_, tree_};
      if (reading.head().summary.attention == 0) return {};
      return stuck_in(reading.head(), reading.outlook());
    } catch (const Error& error) {
      if (error.code() != kStoreCorrupt) throw;
      const std::vector<Head> listed = Operator{core_}.heads_by_id({.attention = true}, tree_);
      return listed.empty() ? std::vector<Stuck>{} : std::vector{stuck_unreadable(listed.front())};
    }
  }

  /// If not, the member ends as changed.
  bool is_as_seen(Member& member, const std::optional<Stuck>& now) const {
    if (!now) {
      member.end("changed", "It is no longer stuck.");
    } else if (now->group.id != change_.group) {
      member.end("changed",
                 fmt::format("It is in another group now. {}.",
                             now->is_workers ? "It is left to a worker" : now->group.cause->words));
    } else if (parse_id(now->subject).attempt != parse_id(member.subject).attempt) {
      member.end("changed", "What is unknown now is a later attempt.");
    } else if (change_.outcome == Outcome::Failed && was_sent_since(member, *now)) {
      member.end("changed", "It has been sent again since.");
    }
    return member.result.empty();
  }

  /// An attempt that is left to a person names no rounds; record_resolution() has the last word on that.
  static bool was_sent_since(const Member& member, const Stuck& now) {
    const std::optional<std::int64_t> seen = parse_id(member.subject).rounds;
    return seen && parse_id(now.subject).rounds > seen;
  }

  void change_held_tree() {
    Hold hold = core_.hold(tree_);
    if (!hold) throw EffectError{"EFFECT_SCOPE_NOT_FOUND", "its scope has been deleted"};
    Lock lock = hold->lock();
    for (Member* member : members_) {
      try {
        change_member(*hold, lock, *member);
      } catch (const EffectError& error) {
        member->end("failed", redact_secrets(error.message()));
      }
    }
    end_finished_rollbacks(*hold);
    hold->reassess();
    lock.unlock();
    hold.release();
  }

  void change_member(OwnedTree& owned, Lock& lock, Member& member) const {
    const Tree& tree = owned.tree();
    Receipt* receipt = tree.find(parse_id(member.subject).name).receipt;
    if (receipt) wait_for_others(owned, lock, [&] { return receipt->busy == Receipt::Busy::No; });
    if (stop_.is_cancelled()) return member.skip();
    if (!receipt) {
      if (!is_as_seen(member, stuck_run(owned.origin(), tree))) return;
      dismiss_run_listing(owned, change_.reason);
      return member.end("done");
    }
    if (!is_as_seen(member, stuck_receipt(owned.origin(), tree, *receipt))) return;
    if (change_.remedy == Remedy::Retry) return retry(owned, lock, *receipt, member);
    if (change_.remedy == Remedy::Reconcile) {
      reconcile(owned, *receipt, member);
    } else {
      dismiss_receipt(owned, *receipt, change_.reason);
    }
    member.end("done");
  }

  void reconcile(OwnedTree& owned, Receipt& receipt, const Member& member) const {
    const std::string id = owned.tree().ref(receipt).id;
    const bool has_entry = change_.outputs.is_map() && change_.outputs.as_map().find(id) != nullptr;
    const Resolution resolution{change_.outcome, change_.outputs[id], change_.reason};
    check_resolution(resolution);
    require_what_undo_reads(receipt, resolution, has_entry ? NullOutput::Given : NullOutput::Omitted);
    if (change_.outputs.is_map() && !has_entry)
      refuse_group_change(fmt::format("the outputs have no entry for {}; give null if it has no output", id));
    record_resolution(owned, receipt, {member.subject, receipt.identity().effect_id}, resolution);
  }

  void retry(OwnedTree& owned, Lock& lock, Receipt& receipt, Member& member) const {
    owned.record(receipt, event::Audited{"retry", storable_text(change_.reason)});
    if (receipt.progress().queued) return retry_queued(owned, lock, receipt, member);
    if (!core_.definitions().find(receipt)) {
      owned.record(receipt, event::UndoRequested{});
      return member.end("queued");
    }
    // It is not given `stop_`: a send that is cut short leaves its outcome unknown.
    const UnitResult undone =
        Undo{owned, lock, Asker::HolderOfRef, {.reason = change_.reason}}.receipt(receipt);
    if (is_good(undone.status)) return member.end("done");
    member.end("failed", undone.error ? undone.error->message : std::string{to_string(undone.status)});
  }

  void retry_queued(OwnedTree& owned, Lock& lock, Receipt& receipt, Member& member) const {
    owned.record(receipt, event::TryRequested{});
    const std::shared_ptr<const Definition> definition = core_.definitions().find(receipt);
    if (!definition) return member.end("queued");
    const Sent sent = try_queued(owned, lock, receipt, *definition);
    sent.error ? member.end("failed", summarize(sent.error).message) : member.end("done");
  }

  Core& core_;
  const GroupChange& change_;
  const CancellationToken& stop_;
  std::string tree_;
  std::vector<Member*> members_;
  bool is_unreadable_ = false;
};

}  // namespace

void check_group_change(const GroupChange& change) {
  require_reason(change.reason);
  const bool has_outcome = change.outcome == Outcome::Succeeded || change.outcome == Outcome::Failed;
  if (has_outcome != (change.remedy == Remedy::Reconcile))
    refuse_group_change("a reconciliation, and nothing else, takes the outcome succeeded or failed");
  if (!change.outputs.is_null() && change.outcome != Outcome::Succeeded)
    refuse_group_change("outputs go only with the outcome succeeded");
}

void check_outputs(const Value& outputs, std::span<const std::string> subjects) {
  if (outputs.is_null()) return;
  if (!outputs.is_map())
    refuse_group_change("the outputs must be one JSON object, with each output under the id of its receipt");
  std::set<std::string> receipts;
  for (const std::string& subject : subjects) {
    const ParsedId id = parse_id(subject);
    receipts.insert(fmt::format("{}-{}", id.tree, id.name));
  }
  for (const auto& [key, output] : outputs.as_map()) {
    if (receipts.contains(to_text(key))) continue;
    refuse_group_change(fmt::format("the outputs name {}, which is no receipt of this group",
                                    to_json(storable_text(to_text(key), kMaxNameBytes))));
  }
}

void check_group_change(const GroupChange& change, const Stuck& member) {
  check_group_change(change);
  const Cause& cause = *member.group.cause;
  if (std::ranges::count(cause.remedies, change.remedy) == 0) {
    refuse_group_change(
        fmt::format("a group with the cause {} is not one to {}", cause.name, to_string(change.remedy)));
  }
  if (!change.outputs.is_null() && cause.name != "outcome_unknown")
    refuse_group_change("an undo has no output");
  if (change.outcome == Outcome::Succeeded && change.outputs.is_null() && !member.undo_reads.empty()) {
    refuse_group_change(fmt::format("the undo of {} reads {}, so give the output of each receipt",
                                    member.group.action, fmt::join(member.undo_reads, " and ")));
  }
}

List change_group(Core& core, const GroupChange& change, std::span<const std::string> subjects,
                  const CancellationToken& stop, const std::function<void(std::size_t)>& on_progress) {
  check_group_change(change);
  check_outputs(change.outputs, subjects);
  std::vector<Member> members;
  members.reserve(subjects.size());
  std::map<std::string, std::vector<Member*>> by_tree;
  for (const std::string& subject : subjects) {
    const std::string tree = parse_id(subject).tree;
    if (tree.empty())
      refuse_group_change(
          fmt::format("'{}' is not an id from a group", storable_text(subject, kMaxNameBytes)));
    by_tree[tree].push_back(&members.emplace_back(Member{subject}));
  }

  const std::vector<std::pair<std::string, std::vector<Member*>>> trees{by_tree.begin(), by_tree.end()};
  std::mutex reporting;
  std::size_t ended = 0;
  side_by_side(trees.size(), kTreesChangedAtOnce, [&](std::size_t index) {
    const auto& [tree, its_members] = trees[index];
    TreeChange{core, change, stop, tree, its_members}.run();
    const std::lock_guard lock{reporting};
    ended += its_members.size();
    if (on_progress) on_progress(ended);
  });

  List results;
  for (const Member& member : members)
    results.push_back(
        Map{{"subject", member.subject}, {"result", member.result}, {"message", member.message}});
  return results;
}

}  // namespace ebb::ledger
