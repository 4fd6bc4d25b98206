#include "ledger/operator/lost_handlers.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "ledger/owner/takeover.hpp"
#include "ledger/tree/ids.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

constexpr std::size_t kHeadsReadAtOnce = 500;

bool may_need_its_handler(const Tree& tree, const Receipt& receipt) {
  const Facts facts = tree.facts(receipt);
  if (facts.progress.left_to == LeftTo::Nobody) return false;
  switch (due_next(facts).next) {
    case Next::Nothing: {
      const Scope& root = tree.root();
      const bool is_in_open_run =
          root.identity().kind == ScopeKind::Run && root.status() == ScopeStatus::Open;
      const bool stands =
          receipt.state() == ReceiptState::Made || receipt.state() == ReceiptState::UndoFailed;
      return stands && facts.identity.recoverable && (is_in_open_run || facts.undecided);
    }
    case Next::Interrupted:
    case Next::MadeTwice:
      return facts.identity.recoverable;
    case Next::Conflict:
      return receipt.state() != ReceiptState::Undone;
    case Next::Irreversible:
    case Next::Expired:
    case Next::NotStored:
      return false;
    case Next::AwaitSend:
    case Next::AwaitBoundary:
    case Next::SendQueued:
    case Next::SendRefused:
    case Next::Settle:
    case Next::Reconcile:
    case Next::Undo:
    case Next::AwaitLaterUnit:
    case Next::UndoRefused:
      break;
  }
  return true;
}

void add_lost_handlers(Core& core, const Head& head, List& rows) {
  Tree tree{head.id};
  try {
    const std::optional<StoredTree> stored = core.load(head.id);
    if (!stored) return;
    tree.read(*stored);
  } catch (const Error& error) {
    if (error.code() == kStoreCorrupt) return;  // the worker lists it as unreadable
    throw;
  }
  if (head.summary.attention & kOwnerLost) {
    foresee_lost_sends(tree);
    foresee_lost_scopes(tree);
  }
  for (const Receipt& receipt : tree.receipts()) {
    if (!may_need_its_handler(tree, receipt) || core.definitions().find(receipt)) continue;
    rows.push_back(Map{{"id", tree.ref(receipt).id},
                       {"handler", handler_key(receipt.identity())},
                       {"scope", head.id},
                       {"name", head.origin.name}});
  }
}

}  // namespace

List receipts_without_handler(Core& core, std::size_t most_trees) {
  List rows;
  std::set<std::string> listed;
  std::size_t left = most_trees;
  for (ListQuery query : {ListQuery{.attention = true}, ListQuery{.status = ScopeStatus::RollingBack},
                          ListQuery{.status = ScopeStatus::Open}}) {
    query.name_space = core.options().name_space;
    query.oldest_first = true;
    while (left > 0) {
      query.limit = std::min(left, kHeadsReadAtOnce);
      const std::vector<Head> heads = core.store().list(query);
      for (const Head& head : heads) {
        if (listed.contains(head.id)) continue;
        if (query.attention) listed.insert(head.id);
        add_lost_handlers(core, head, rows);
        --left;
      }
      if (heads.size() < query.limit) break;
      query.after = heads.back().id;
    }
  }
  return rows;
}

void warn_of_missing_handlers(Core& core) {
  constexpr std::size_t kScopesReadAtStart = 1000;
  const Logger& log = core.log();
  std::map<std::string, std::size_t> counts;
  try {
    for (const Value& receipt : receipts_without_handler(core, kScopesReadAtStart))
      ++counts[to_text(receipt["handler"])];
  } catch (const Error& error) {
    log.warn("the ledger cannot be searched for receipts whose actions are gone", error);
  }
  for (const auto& [handler, count] : counts) {
    log.warn(fmt::format("{} open receipt{} of {} cannot be finished: handler_unavailable. Deploy that id "
                         "and version again",
                         count, count == 1 ? "" : "s", handler),
             {{"handler", handler}, {"receipts", count}});
  }
}

}  // namespace ebb::ledger
