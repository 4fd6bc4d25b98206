// The outside: partners that fail, stall and answer late, and the truth about every change asked of them.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "ebb/detail/effect_definition.hpp"
#include "ledger/stores/store.hpp"
#include "tests/simulation/machine.hpp"

namespace ebb::simulation {

/// What an author knows of one side of a partner, and so declares.
enum class Safeguard : std::uint8_t { None, Idempotent, Verified };

struct Partner {
  std::string_view effect_id;
  Safeguard execution = Safeguard::None;
  /// Absent if it cannot be undone.
  std::optional<Safeguard> undo{};
  /// It remembers an idempotency key after the undo. Otherwise a repeat brings the change back.
  bool remembers_keys = false;
};

inline constexpr std::array<Partner, 7> kPartners{{
    {"charge", Safeguard::Idempotent, Safeguard::Idempotent, true},
    {"row", Safeguard::Idempotent, Safeguard::Idempotent},
    {"booking", Safeguard::Verified, Safeguard::Idempotent},
    {"transfer", Safeguard::Verified, Safeguard::Verified},
    {"legacy", Safeguard::None, Safeguard::None},
    {"email", Safeguard::Idempotent, std::nullopt, true},
    {"letter"},
}};
/// Those before this place in kPartners can be undone.
inline constexpr int kReversiblePartners = 5;

/// One call of an action. Its number is the action's input and output.
struct Order {
  int number = 0;
  const Partner* partner = nullptr;
  bool is_declined = false;
  bool undo_is_refused = false;

  ReceiptRef receipt{};
  std::array<std::string, 2> keys{};  // of its execution and its undo
  bool stands = false;
  bool was_made = false;
  /// Sends that have passed their lease check, and not yet landed.
  int on_the_way = 0;
  /// A process was frozen between its lease check and the wire, lost the tree, and sent.
  bool sent_by_former_owner = false;
};

class World {
 public:
  World(Stage& stage, ledger::Store& store) : stage_{stage}, store_{store} {}

  Order& new_order(const Partner& partner);
  const std::deque<Order>& orders() const { return orders_; }

  /// The action that calls the partner from that process.
  std::shared_ptr<const ledger::Definition> define(const Partner& partner, Machine& machine);

 private:
  enum class Side : std::uint8_t { Do, Undo };

  ledger::Change change(Side side, Safeguard safeguard, Machine& machine);
  Value send(Side side, Machine& machine, const ledger::Call& call);
  void check_call(Side side, Order& order, const ledger::Call& call);
  void reach_the_wire(Machine& machine, Order& order);
  void land(Side side, Order& order);
  ledger::Finding verify(Side side, Machine& machine, const ledger::Call& call);
  std::string owner_of(const Order& order) const;

  Stage& stage_;
  ledger::Store& store_;
  std::deque<Order> orders_;
};

/// "booking 3 (RECEIPT)".
std::string describe(const Order& order);

}  // namespace ebb::simulation
