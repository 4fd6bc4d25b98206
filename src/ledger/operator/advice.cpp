#include "ledger/operator/advice.hpp"

#include <fmt/format.h>

#include "ledger/tree/ids.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

std::string reconcile_command(std::string_view attempt, std::string_view answer) {
  return fmt::format("ebb effects reconcile {} --outcome {} --reason REASON", attempt, answer);
}

std::string recover_command(const Tree& tree, const Receipt& receipt, std::string_view flags = "") {
  return fmt::format("ebb effects recover {}{} --app PATH --reason REASON", tree.ref(receipt).id, flags);
}

/// Rolls back the outermost scope that should have been undone, or else undoes the receipt alone.
std::string undo_command(const Tree& tree, const Receipt& receipt) {
  const Scope* outermost = nullptr;
  for (const Scope* around = &receipt.scope(); around; around = around->parent()) {
    if (around->is_rolled_back() || around->progress().interrupted) outermost = around;
  }
  if (!outermost) return recover_command(tree, receipt);
  return fmt::format("ebb effects rollback {} --app PATH --reason REASON", tree.ref(*outermost).id);
}

/// As one word of a shell. A run's scope is named by its workflow and its id, unless that had to be cut.
std::string run_id_word(const Tree& tree) {
  constexpr std::size_t kLongestCut = 8;
  const std::string& name = tree.root().identity().label;
  if (name.size() + kLongestCut > kMaxNameBytes) return "ID";
  std::string word;
  for (const char character : name.substr(name.find(' ') + 1))
    word += character == '\'' ? "'\\''" : std::string{character};
  return fmt::format("'{}'", word);
}

}  // namespace

Value advice_for_tree(const Tree& tree, const std::string& why) {
  const List commands{fmt::format("ebb effects rollback {} --app PATH --reason REASON", tree.id()),
                      fmt::format("ebb effects dismiss {} --reason REASON", tree.id())};
  return Map{{"subject", tree.id()}, {"why", why}, {"commands", commands}};
}

Value advice_for_run(const Tree& tree) {
  const RunProgress& run = tree.run();
  if (run.listing == RunListing::Missing) return advice_for_tree(tree, run.reason);
  const std::string id = run_id_word(tree);
  return Map{
      {"subject", tree.id()},
      {"why",
       run.reason +
           ". Nothing is undone, and the run goes on by itself once a manifest that fits it is deployed"},
      {"commands", List{fmt::format("ebb runs show {} --app PATH", id),
                        fmt::format("ebb runs cancel {} --app PATH --reason REASON", id)}}};
}

Value advice_for(const Tree& tree, const Receipt& receipt, const std::string& why) {
  const std::string id = tree.ref(receipt).id;
  Map advice{{"subject", id}, {"why", why}};
  List commands;
  const Facts facts = tree.facts(receipt);
  const Next next = due_next(facts).next;
  if (next == Next::Settle || next == Next::Reconcile) {
    const Attempt& latest = receipt.progress().latest();
    const std::int64_t number = latest.number;
    // While the worker may send it again, the answer is about the sends so far.
    const std::string attempt = attempt_id(id, number, next == Next::Settle ? latest.rounds : 0);
    advice.set("attempt", attempt);
    advice.set("commands",
               List{reconcile_command(attempt, number == 0 ? "succeeded --output JSON" : "succeeded"),
                    reconcile_command(attempt, "failed")});
    return advice;
  }

  const bool can_be_undone = facts.identity.recoverable && facts.has_input && facts.has_output &&
                             receipt.state() != ReceiptState::Undone;
  const bool has_conflict = next == Next::Conflict || receipt.progress().conflict;
  if (can_be_undone && !has_conflict) commands.push_back(undo_command(tree, receipt));
  if (can_be_undone && has_conflict && !facts.is_overtaken)
    commands.push_back(recover_command(tree, receipt, " --force"));
  if (may_correct_output(facts)) {
    advice.set("attempt", attempt_id(id, 0));
    commands.push_back(reconcile_command(attempt_id(id, 0), "succeeded --output JSON"));
  }
  commands.push_back(fmt::format("ebb effects dismiss {} --reason REASON", tree.id()));
  // Last, as it brings back the earlier unit's change.
  if (can_be_undone && facts.is_overtaken) commands.push_back(recover_command(tree, receipt, " --force"));
  advice.set("commands", commands);
  return advice;
}

}  // namespace ebb::ledger
