// One call of an action: what its caller asked for and was told, and the truth about it at its partner.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/simulation/boundary.hpp"
#include "tests/simulation/harness/stage.hpp"
#include "tests/simulation/partners.hpp"

namespace ebb::simulation {

class Machine;

struct Register {
  static constexpr int kOriginal = -1;

  std::string id;
  /// The number of the order that wrote it.
  int value = kOriginal;
};

struct Span {
  Tick from = 0;
  Tick to = 0;

  bool overlaps(const Span& other) const { return from <= other.to && other.from <= to; }
};

/// It left a process that had been frozen or queued since its lease check, and had lost the tree meanwhile.
struct LateSend {
  const Machine* machine;
  std::string owner;
  Side side;
  Tick at;
};

struct Order {
  /// The action's input and output.
  int number = 0;
  const Partner* partner = nullptr;
  const Boundary* boundary = nullptr;
  Register* target = nullptr;
  /// It is to be sent once its boundary is kept.
  bool is_queued = false;
  bool is_declined = false;
  bool undo_is_refused = false;

  // What the caller saw.
  Tick called = 0;
  std::optional<Tick> answered{};
  bool succeeded = false;

  // What the partner saw. The ids are empty until the first send.
  std::string receipt{};
  std::string tree{};
  std::map<Side, std::string> keys{};
  /// Whether each side and number succeeded, for a partner that remembers answers.
  std::map<std::pair<Side, std::int64_t>, bool> answers{};
  bool stands = false;
  bool was_made = false;
  int sends = 0;
  /// Of a queued one: those since a caller was told that a rollback around it had ended.
  int sends_after_rollback = 0;
  /// Sends that have passed their lease check, and not yet landed.
  int on_the_way = 0;
  std::vector<LateSend> late_sends{};
  /// When the Retry-After of the latest answer ends.
  Millis left_alone_until{};

  int captured = Register::kOriginal;
  /// From its capture to the last time that its execution landed.
  Span writing{};
  /// For each undo that landed: from the search for conflicts before it, or else from its send.
  std::vector<Span> undoing{};
  /// When a send of it last began, and when one last ended.
  Tick last_sent = 0;
  Tick send_ended = 0;
  bool had_undo_in_doubt = false;

  // What the person did.
  bool was_forced = false;
  bool was_dismissed = false;
  /// What it was listed for, each time that the person forced or dismissed it.
  std::vector<std::string> past_listings{};

  bool is_in_tree_of(const Order& other) const {
    return &boundary->outermost() == &other.boundary->outermost();
  }
  /// They write the same register, or lie in the same strict scope.
  bool keeps_order_with(const Order& other) const {
    const Boundary* strict = boundary->outermost_strict();
    return this != &other && is_in_tree_of(other) && !is_queued && !other.is_queued &&
           ((target && target == other.target) || (strict && strict == other.boundary->outermost_strict()));
  }
  /// "booking 3 (RECEIPT)".
  std::string name() const { return fmt::format("{} {} ({})", partner->effect_id, number, receipt); }
};

}  // namespace ebb::simulation
