#include "tests/simulation/final_values.hpp"

#include <algorithm>
#include <limits>

namespace ebb::simulation {
namespace {

std::vector<Span> spans_of(const Order& order) {
  std::vector<Span> spans = order.undoing;
  spans.push_back(order.writing);
  return spans;
}

bool have_raced(const Order& one, const Order& other) {
  return std::ranges::any_of(spans_of(one), [&](const Span& span) {
    return std::ranges::any_of(spans_of(other), [&](const Span& others) { return span.overlaps(others); });
  });
}

/// The writes that landed on one register.
class WritesTo {
 public:
  WritesTo(const World& world, const Register& target, const Fates& fates) : world_{world}, target_{target} {
    for (const Fate& fate : fates) {
      if (fate.order.target != &target || !fate.order.was_made) continue;
      writes_.push_back(&fate);
      if (fate.is_kept() && (!last_kept_ || fate.order.writing.to > last_kept_->writing.to))
        last_kept_ = &fate.order;
    }
  }

  std::size_t count() const { return writes_.size(); }
  int expected() const { return last_kept_ ? last_kept_->number : Register::kOriginal; }

  /// Why the register may hold another value. Empty if it may not.
  std::string_view exemption() const {
    if (any([](const Fate& write) { return write.is_rolled_back && write.was_ever_listed(); }))
      return "exempt: a write is listed";
    if (any([](const Fate& write) { return write.is_in_the_window; })) return "exempt: the window";
    if (any([&](const Fate& write) { return raced_with_another_tree(write.order); }))
      return "exempt: two trees raced";
    if (any([&](const Fate& write) { return was_undone_again_among_trees(write.order); }))
      return "exempt: late news among trees";
    if (!holds_an_undone_value() && any([&](const Fate& write) { return raced_with_last_kept(write.order); }))
      return "exempt: an undo raced with its own tree's write";
    return "";
  }

 private:
  template <class Predicate>
  bool any(Predicate holds) const {
    return std::ranges::any_of(writes_, [&](const Fate* write) { return holds(*write); });
  }

  bool raced_with_another_tree(const Order& order) const {
    return any([&](const Fate& other) {
      return !order.is_in_tree_of(other.order) && have_raced(order, other.order);
    });
  }

  /// Late news made its undo run again, after another tree had undone the value that it restores.
  bool was_undone_again_among_trees(const Order& order) const {
    if (order.undoing.size() < 2 || !world_.has_late_news(order.tree)) return false;
    return any([&](const Fate& other) {
      return other.order.number == order.captured && !order.is_in_tree_of(other.order) &&
             other.is_rolled_back;
    });
  }

  bool holds_an_undone_value() const {
    return any(
        [&](const Fate& write) { return write.order.number == target_.value && write.is_rolled_back; });
  }

  /// One of its undos was under way before the caller of the last kept write knew that write to be made.
  bool raced_with_last_kept(const Order& order) const {
    if (!last_kept_ || !order.is_in_tree_of(*last_kept_)) return false;
    const Tick known = last_kept_->succeeded ? *last_kept_->answered : std::numeric_limits<Tick>::max();
    return std::ranges::any_of(order.undoing,
                               [&](const Span& undo) { return undo.overlaps({last_kept_->called, known}); });
  }

  const World& world_;
  const Register& target_;
  std::vector<const Fate*> writes_;
  const Order* last_kept_ = nullptr;
};

}  // namespace

void check_final_values(Stage& stage, const World& world, const Fates& fates) {
  for (const Register& target : world.registers()) {
    const WritesTo writes{world, target, fates};
    if (target.value == writes.expected()) {
      if (writes.count() > 1) stage.note("register right after several writes", "{}", target.id);
      continue;
    }
    const std::string what =
        fmt::format("register {} ends with {} instead of {}", target.id, target.value, writes.expected());
    const std::string_view exemption = writes.exemption();
    exemption.empty() ? stage.broken(what) : stage.note(exemption, "{}", what);
  }
}

}  // namespace ebb::simulation
