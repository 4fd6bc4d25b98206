// The zones that the kernel opens around a call, because of the slots that its target was passed through.
//
// A template has no controller to call with_zone(), and only its inner resources ever dispatch through its
// slots. So a Config carries those slots along each `self.x`, and hands them to the Ref or the list of steps
// that is made from it.
#pragma once

#include <memory>

#include "ebb/config.hpp"
#include "manifest/slot_trail.hpp"

namespace ebb::kernel {

class SlotZone;

class Passage {
 public:
  using Trail = manifest::SlotTrail<SlotZone>;
  /// Null where there is no slot, which is nearly everywhere.
  using Shared = std::shared_ptr<const Passage>;

  explicit Passage(Trail trail) : trail_{std::move(trail)} {}

  /// Puts `slots` before those that `config` already has.
  static void prepend(Trail slots, Config& config);
  /// Gives `part` the slots that lead on to it from `whole`, where it is called `name`.
  static void hand_down(const Config& whole, std::string_view name, Config& part);
  /// Takes from `config` the slots that it is inside, for whoever makes its calls.
  static Shared take_entered(Config& config);
  /// A reference to `target` whose calls pass the slots that `config` is inside.
  static Ref lead_to(Instance& target, const Config& config);
  static const Shared& of(const Ref& ref) { return ref.passage_; }

  /// Calls `work` inside the zones of `passage`.
  template <class Work>
  static auto through(const Shared& passage, const Work& work) {
    if (!passage) return work();
    const ContextScope scope{passage->open_in(InvokeContext::current())};
    return work();
  }

 private:
  InvokeContext open_in(InvokeContext context) const;

  Trail trail_;
};

}  // namespace ebb::kernel
