#include "ledger/operator/advice.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ledger/calls/reconcile.hpp"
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

std::string_view what_worker_does(const Receipt& receipt, Next next) {
  if (receipt.progress().handler_missing) return "A worker goes on with it once a process has that version.";
  if (next == Next::Settle)
    return "A worker tries to settle it. If you know what happened, you can record that.";
  if (next == Next::SendQueued) {
    return receipt.state() == ReceiptState::Queued ? "A worker will send it."
                                                   : "A worker keeps trying to send it. Remove the cause, or "
                                                     "deal with it yourself and drop it with `recover`.";
  }
  if (next == Next::AwaitLaterUnit) return "A worker undoes it once the later change is out of the way.";
  if (receipt.state() != ReceiptState::UndoFailed) return "A worker will undo it.";
  return "A worker keeps trying the undo. Remove the cause, or deal with it yourself and dismiss it.";
}

std::string_view what_person_does(const Receipt& receipt, Next next) {
  if (next == Next::MadeTwice && receipt.progress().queued) return "Look at the other side, then dismiss it.";
  switch (next) {
    case Next::Settle:
    case Next::Reconcile:
      return "Ask the other side what happened, then record the answer.";
    case Next::SendRefused:
      return "No worker will try again. Remove the cause and retry it, or deal with it yourself and drop it "
             "with `recover`.";
    case Next::UndoRefused:
      return "No worker will try again. Remove the cause and roll it back, or deal with it yourself and "
             "dismiss it.";
    case Next::Interrupted:
      return "No worker will undo it. Roll it back, or dismiss it to keep it.";
    case Next::Conflict:
    case Next::MadeTwice:
      return "No worker will undo it. Look at the other change, then recover this one or dismiss it.";
    default:
      return "It cannot be undone from here. Deal with it yourself, then dismiss it.";
  }
}

Value advice_for_scope(const std::string& id, const std::string& why, bool is_workers,
                       std::string_view next) {
  const List commands{fmt::format("ebb effects rollback {} --app PATH --reason REASON", id),
                      fmt::format("ebb effects dismiss {} --reason REASON", id)};
  return Map{{"subject", id},
             {"why", why},
             {"leftTo", is_workers ? "worker" : "person"},
             {"next", next},
             {"commands", commands}};
}

std::string output_path_text(const OutputPath& path) {
  return path.empty() ? "output" : fmt::format("output.{}", fmt::join(path, "."));
}

/// A member that is there and null will do: the person has then said that there is none.
bool has_path(const Value& output, const OutputPath& path) {
  const Value* reached = &output;
  for (const std::string& name : path)
    reached = reached && reached->is_map() ? reached->as_map().find(name) : nullptr;
  return reached != nullptr;
}

}  // namespace

bool is_left_to_worker(const Tree& tree, const Receipt& receipt) {
  const Due due = tree.due(receipt);
  const ReceiptIdentity& identity = receipt.identity();
  const ChangeTraits& traits = receipt.state() == ReceiptState::Unknown ? identity.execute : identity.recover;
  return due.from == LeftTo::Worker && (due.next != Next::Settle || traits.may_settle_itself);
}

std::optional<std::string> attempt_to_reconcile(const Tree& tree, const Receipt& receipt) {
  const Next next = tree.due(receipt).next;
  if (next != Next::Settle && next != Next::Reconcile) return std::nullopt;
  const Attempt& latest = receipt.progress().latest();
  // While the worker may send it again, the answer is about the sends so far.
  const bool may_be_sent_again = next == Next::Settle || receipt.progress().queued;
  return attempt_id(tree.ref(receipt).id, latest.number, may_be_sent_again ? latest.rounds : 0);
}

std::vector<std::string> undo_reads_of(const Receipt& receipt) {
  std::vector<std::string> texts;
  std::ranges::transform(receipt.identity().undo_reads, std::back_inserter(texts), output_path_text);
  return texts;
}

void require_what_undo_reads(const Receipt& receipt, const Resolution& resolution, NullOutput null) {
  if (!gives_output(receipt, resolution)) return;
  const bool is_omitted = resolution.output.is_null() && null == NullOutput::Omitted;
  std::vector<std::string> missing;
  for (const OutputPath& path : receipt.identity().undo_reads) {
    if (is_omitted || !has_path(resolution.output, path)) missing.push_back(output_path_text(path));
  }
  if (missing.empty()) return;
  throw EffectError{
      "EFFECT_INVALID",
      fmt::format("the undo of {} reads {}; give as the output what the action would have returned",
                  receipt.identity().effect_id, fmt::join(missing, " and "))};
}

Value advice_for_tree(const Head& head, const std::string& why) {
  const bool is_workers = (head.summary.attention & kUnreadable) == 0;
  return advice_for_scope(
      head.id, why, is_workers,
      is_workers ? "A worker will finish it."
                 : "No worker will try again. Roll it back, or deal with it yourself and dismiss it.");
}

Value advice_for_run(const Tree& tree) {
  const RunProgress& run = tree.run();
  if (run.listing == RunListing::Missing) {
    return advice_for_scope(tree.id(), run.reason, false,
                            "No worker will undo it. Bring the journal back, roll it back or dismiss it.");
  }
  const std::string id = run_id_word(tree);
  return Map{
      {"subject", tree.id()},
      {"why",
       run.reason +
           ". Nothing is undone, and the run goes on by itself once a manifest that fits it is deployed"},
      {"leftTo", "person"},
      {"next", "Deploy such a manifest, or cancel the run."},
      {"commands", List{fmt::format("ebb runs show {} --app PATH", id),
                        fmt::format("ebb runs cancel {} --app PATH --reason REASON", id)}}};
}

Value advice_for(const Tree& tree, const Receipt& receipt, const std::string& why, std::string_view group) {
  const std::string id = tree.ref(receipt).id;
  const Facts facts = tree.facts(receipt);
  const Next next = due_next(facts).next;
  const bool is_workers = is_left_to_worker(tree, receipt);
  Map advice{{"subject", id},
             {"why", why},
             {"leftTo", is_workers ? "worker" : "person"},
             {"next", is_workers ? what_worker_does(receipt, next) : what_person_does(receipt, next)}};
  if (const std::optional<std::string> attempt = attempt_to_reconcile(tree, receipt)) {
    const bool has_output = receipt.progress().latest().number == 0;
    advice.set("attempt", *attempt);
    advice.set("commands",
               List{reconcile_command(*attempt, has_output ? "succeeded --output JSON" : "succeeded"),
                    reconcile_command(*attempt, "failed")});
    return advice;
  }

  List commands;
  if (next == Next::SendRefused)
    commands.push_back(fmt::format("ebb effects group retry {} --reason REASON", group));
  if (facts.progress.is_unsent()) {
    // To dismiss the scope would drop its other queued actions too.
    commands.push_back(fmt::format("ebb effects recover {} --reason REASON", id));
    advice.set("commands", commands);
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
