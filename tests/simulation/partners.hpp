// The services that actions call: one for each way in which an author can declare a change.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ebb::simulation {

enum class Side : std::uint8_t { Do, Undo };

/// What an author knows of one side of a partner, and so declares.
enum class Safeguard : std::uint8_t { None, Idempotent, Verified };

/// What a partner remembers of an idempotency key.
enum class Memory : std::uint8_t {
  /// Each repeat takes effect, so one can bring an undone change back.
  Nothing,
  Keys,
  /// It gives a key and an attempt's number the same answer for ever, even a failure. Another number is
  /// another request.
  Answers
};

/// A register holds one value. An action captures it and sets its own, and the undo restores the capture.
enum class Writes : std::uint8_t { NoRegister, RegisterOfItsTree, SharedRegister };

struct Partner {
  std::string_view effect_id;
  Safeguard execution = Safeguard::None;
  /// Absent if it has no undo.
  std::optional<Safeguard> undo{};
  Memory memory = Memory::Nothing;
  Writes writes = Writes::NoRegister;
  bool needs_no_undo = false;

  bool is_irreversible() const { return !undo && !needs_no_undo; }
  Safeguard safeguard(Side side) const { return side == Side::Do ? execution : undo.value(); }
};

inline constexpr std::array<Partner, 13> kPartners{{
    {"charge", Safeguard::Idempotent, Safeguard::Idempotent, Memory::Keys},
    {"card", Safeguard::Idempotent, Safeguard::Idempotent, Memory::Answers},
    {"row", Safeguard::Idempotent, Safeguard::Idempotent},
    {"booking", Safeguard::Verified, Safeguard::Idempotent},
    {"transfer", Safeguard::Verified, Safeguard::Verified},
    {"legacy", Safeguard::None, Safeguard::None},
    {"setting", Safeguard::Idempotent, Safeguard::Idempotent, Memory::Nothing, Writes::RegisterOfItsTree},
    {"quota", Safeguard::Verified, Safeguard::Verified, Memory::Nothing, Writes::RegisterOfItsTree},
    {"dial", Safeguard::None, Safeguard::None, Memory::Nothing, Writes::RegisterOfItsTree},
    {"price", Safeguard::Idempotent, Safeguard::Idempotent, Memory::Nothing, Writes::SharedRegister},
    {.effect_id = "notice", .needs_no_undo = true},
    {"email", Safeguard::Idempotent, std::nullopt, Memory::Keys},
    {"letter"},
}};

}  // namespace ebb::simulation
