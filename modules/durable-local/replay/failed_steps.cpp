#include "modules/durable-local/replay/failed_steps.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "modules/durable-local/journal/reading.hpp"
#include "modules/durable-local/replay/history_tree.hpp"

namespace ebb::modules::durable_local {
namespace {

/// A failure that has come out of some part of the steps.
struct FailureChain {
  /// An empty `catch` records nothing, so a failure that left a `try` may have ended there unseen.
  enum class Evidence : std::uint8_t { LeftBareTry, RanFinally, Certain };

  /// What is to be forgotten.
  std::vector<std::string_view> paths;
  Value error;
  bool has_call = false;
  Evidence evidence = Evidence::Certain;

  void add(const FailureChain& other) {
    paths.insert(paths.end(), other.paths.begin(), other.paths.end());
    has_call = has_call || other.has_call;
  }
};
using MaybeFailure = std::optional<FailureChain>;
using HistoryNodes = std::vector<const HistoryTree*>;

HistoryNodes children_of(const HistoryTree& node) {
  HistoryNodes children;
  for (const auto& [label, child] : node.children) children.push_back(&child);
  return children;
}

/// `holder` for steps/lock/holder[1].
std::string_view unnumbered_label(const HistoryTree& node) {
  const std::string_view label = last_label(node.path);
  return label.substr(0, label.find('['));
}

MaybeFailure failure_of_decision(const HistoryTree* node) {
  if (!node || !node->is_decision()) return std::nullopt;
  const Value entry = node->entry();
  if (!entry["error"].is_null()) return FailureChain{{node->path}, entry["error"]};
  if (last_label(node->path) != "throw") return std::nullopt;
  return FailureChain{{node->path}, Map{{"code", entry["value"]["code"]}}};
}

/// A loop's checkpoint counts, as it stands for turns that are gone.
bool has_made_a_call(const HistoryTree& node) {
  if (node.recorded && (!node.is_decision() || unnumbered_label(node) == "~turn")) return true;
  return std::ranges::any_of(node.children, [](const auto& child) { return has_made_a_call(child.second); });
}

/// False if a `catch` that recorded nothing explains why the call has another error than its steps.
bool may_have_caused(const FailureChain& inner, const Value& error) {
  if (inner.evidence != FailureChain::Evidence::LeftBareTry) return true;
  return is_or_was_caused_by(error, [&](const Value& cause) { return cause["code"] == inner.error["code"]; });
}

/// What the call recorded, without the entries that belong to its step.
HistoryNodes inside_of_attempt(const HistoryTree& attempt) {
  HistoryNodes inside = children_of(attempt);
  std::erase_if(inside, [](const HistoryTree* node) {
    const std::string_view label = last_label(node->path);
    return label.starts_with("~retry") || label.starts_with("~backoff") ||
           ((label == "when" || label == "inputs") && node->is_decision());
  });
  return inside;
}

bool is_known_to_others(const HistoryTree& pin) {
  return std::ranges::count(kPinsThatOthersKnow, unnumbered_label(pin)) > 0 && pin.entry()["error"].is_null();
}

/// An answer that came as its wait was interrupted will not come again.
bool was_answered_in_vain(const HistoryTree& attempt, const Value& error) {
  return is_stored_interruption(error) && attempt.has_decision("delivery") &&
         !failure_of_decision(attempt.find("delivery"));
}

/// Then the step stays in hand, so that no deploy makes its change again under another name.
bool may_have_made_its_change(const Value& failed_call) {
  const auto is_doubt = [](const Value& cause) { return cause["code"] == "EFFECT_OUTCOME_AMBIGUOUS"; };
  return failed_call["answered"] == true || is_or_was_caused_by(failed_call["error"], is_doubt);
}

/// A collapsed region runs again whole, with its pins. Those that failed go, and the terms of a wait that
/// did.
void add_failed_pins(const HistoryTree& node, FailureChain& chain) {
  for (const auto& [label, child] : node.children) {
    if (!failure_of_decision(&child)) {
      add_failed_pins(child, chain);
      continue;
    }
    chain.paths.push_back(child.path);
    if (label == "delivery" && node.has_decision("terms")) chain.paths.push_back(node.find("terms")->path);
  }
}

class FailureSearch {
 public:
  explicit FailureSearch(const History& history) : history_{history} {}

  MaybeFailure in_block(const HistoryTree* block) const {
    return block ? among(children_of(*block), &FailureSearch::in_step) : std::nullopt;
  }

 private:
  using Evidence = FailureChain::Evidence;
  using Search = MaybeFailure (FailureSearch::*)(const HistoryTree*) const;

  /// Of parts that ran one after another, only the last can have failed. Format 1 does not say which that is.
  MaybeFailure among(const HistoryNodes& parts, Search search) const {
    std::int64_t latest = 0;
    for (const HistoryTree* part : parts) latest = std::max(latest, part->latest);
    const bool is_order_known = latest > 0 || parts.size() == 1;
    MaybeFailure likeliest;
    for (const HistoryTree* part : parts) {
      if (part->latest < latest) continue;
      MaybeFailure found = (this->*search)(part);
      if (!found || (!is_order_known && found->evidence == Evidence::LeftBareTry)) continue;
      if (!likeliest || found->evidence >= likeliest->evidence) likeliest = std::move(found);
    }
    return likeliest;
  }

  MaybeFailure in_step(const HistoryTree* step) const {
    if (step->is_decision()) return failure_of_decision(step);
    for (const std::string_view label : {"when", "inputs", "~start"}) {
      if (MaybeFailure failed = failure_of_decision(step->find(label))) return failed;
    }
    if (step->recorded || step->has_decision("inputs")) return in_call(*step);
    if (step->find("try") || step->find("catch") || step->find("finally")) return in_try(*step);
    return among(children_of(*step), &FailureSearch::in_branch);
  }

  /// A part of a step that neither calls nor tries.
  MaybeFailure in_branch(const HistoryTree* part) const {
    if (part->is_decision()) return failure_of_decision(part);
    const std::string_view label = unnumbered_label(*part);
    if (label == "cases" || label == "elseif") return among(children_of(*part), &FailureSearch::in_block);
    if (label == "then" || label == "else" || label == "do" || label == "default") return in_block(part);
    return in_step(part);  // the rest of a name or a key that has a slash in it
  }

  MaybeFailure in_try(const HistoryTree& step) const {
    MaybeFailure pending = in_try_and_catch(step);
    const HistoryTree* finally = step.find("finally");
    if (!finally) return pending;
    MaybeFailure own = in_block(finally);
    if (!pending) return own;
    // An interruption is no failed step: it neither stays on record nor hides the failure before it.
    const bool is_failed_step = own && own->evidence != Evidence::LeftBareTry &&
                                !is_stored_interruption(own->error) &&
                                !is_stored_interruption(pending->error);
    if (is_failed_step) return own;
    finally->add_paths_to(pending->paths);
    return pending;
  }

  MaybeFailure in_try_and_catch(const HistoryTree& step) const {
    const HistoryTree* handler = step.find("catch");
    if (!handler) {
      MaybeFailure failed = in_block(step.find("try"));
      if (failed && !is_stored_interruption(failed->error)) {
        failed->evidence =
            std::min(failed->evidence, step.find("finally") ? Evidence::RanFinally : Evidence::LeftBareTry);
      }
      return failed;
    }
    MaybeFailure rethrown = in_block(handler);
    // Going back past a call could ship what it refunded.
    if (!rethrown || has_made_a_call(*handler)) return rethrown;
    rethrown->paths.clear();
    handler->add_paths_to(rethrown->paths);
    if (const MaybeFailure caught = in_block(step.find("try"))) rethrown->add(*caught);
    return rethrown;
  }

  MaybeFailure in_call(const HistoryTree& step) const {
    const HistoryTree* attempt = &step;
    for (std::int64_t i = 0; step.find(numbered_label("~backoff", i)); ++i) {
      attempt = step.find(numbered_label("~retry", i));
      if (!attempt) return failure_of_decision(step.find(numbered_label("~backoff", i)));
    }
    const Value error = attempt->entry()["error"];
    if (attempt->recorded && error.is_null()) return std::nullopt;
    const HistoryNodes inside = inside_of_attempt(*attempt);
    MaybeFailure inner = in_body(*attempt, inside, error);
    if (!attempt->recorded) return inner;

    FailureChain chain{{}, error};
    if (inner) chain.add(*inner);
    const bool starts_anew = !chain.has_call && !was_answered_in_vain(*attempt, error) &&
                             !may_have_made_its_change(attempt->entry());
    if (starts_anew && forget_own_pins(inside, chain) && step.has_decision("inputs"))
      chain.paths.push_back(step.find("inputs")->path);
    chain.paths.push_back(attempt->path);
    chain.has_call = true;
    return chain;
  }

  /// Nothing unless some step, decision or item inside the call failed.
  MaybeFailure in_body(const HistoryTree& attempt, const HistoryNodes& inside, const Value& error) const {
    FailureChain chain;
    const auto add_if_cause = [&](const MaybeFailure& failed) {
      if (!failed || !may_have_caused(*failed, error)) return;
      chain.add(*failed);
      chain.error = failed->error;
    };
    const HistoryTree* region = was_collapsed(history_, attempt.path) ? attempt.find("region") : nullptr;
    const HistoryTree* items = attempt.has_decision("collection") ? attempt.find("items") : nullptr;
    if (region) {
      add_failed_pins(*region, chain);
    } else if (items) {
      for (const auto& [index, item] : items->children) add_if_cause(in_block(&item));
    } else {
      add_if_cause(among(inside, &FailureSearch::in_step));
    }
    return chain.paths.empty() ? std::nullopt : MaybeFailure{std::move(chain)};
  }

  /// `chain` holds what failed inside the call. If any other step inside it stays, this adds nothing and
  /// returns false.
  static bool forget_own_pins(const HistoryNodes& inside, FailureChain& chain) {
    std::vector<std::string_view> pins;
    std::size_t entries_of_steps = 0;
    for (const HistoryTree* node : inside) {
      if (!node->is_decision() || unnumbered_label(*node) == "~turn") {
        entries_of_steps += node->size;
      } else if (!is_known_to_others(*node)) {
        pins.push_back(node->path);
      }
    }
    const auto is_of_a_step = [&](std::string_view path) { return !std::ranges::binary_search(pins, path); };
    if (std::cmp_greater(entries_of_steps, std::ranges::count_if(chain.paths, is_of_a_step))) return false;
    chain.paths.insert(chain.paths.end(), pins.begin(), pins.end());
    return true;
  }

  const History& history_;
};

}  // namespace

std::vector<std::string> entries_to_retry(const History& history) {
  std::vector<std::string> paths;
  const HistoryTree steps = HistoryTree::of(history);
  if (const MaybeFailure failure = FailureSearch{history}.in_block(&steps))
    paths.assign(failure->paths.begin(), failure->paths.end());
  for (const auto& [path, recorded] : entries_inside(history, "steps")) {
    if (is_deadline_note(path)) paths.push_back(path);
  }
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

}  // namespace ebb::modules::durable_local
