// The inverses of one owner. Each is taken out under the lock and run outside it, so it runs exactly once
// however unwinding and disposal race, and may itself use the scope.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "ebb/chain.hpp"

namespace ebb::detail {

struct Registration;
using Registrations = std::list<std::shared_ptr<Registration>>;

struct Registration {
  std::string reason;
  Inverse inverse;
  /// Where it stands. Null once someone has taken the inverse.
  Registrations* frame = nullptr;
  Registrations::iterator position{};
};

class FrameStack {
 public:
  using Frame = EffectScope::Frame;

  explicit FrameStack(std::string owner);
  const std::string& owner() const { return owner_; }

  Frame open_frame();
  void drop_if_empty(Frame frame);
  Refusals unwind(Frame frame);
  Refusals close();
  bool closed() const;

  void interrupt();
  /// How often interrupt() has been called.
  std::uint64_t interruptions() const;
  /// Throws ERR_EFFECT_SCOPE_CLOSED if the scope is closing, or was interrupted more often than `tolerated`.
  void expect_open(const std::string& reason, std::uint64_t tolerated) const;

  /// Joins the innermost frame. If none is left, runs the inverse at once and throws.
  std::shared_ptr<Registration> add(const std::string& reason, Inverse inverse);
  /// Runs the inverse unless it has been taken already.
  void dispose(Registration& registration, Refusals& refusals);

 private:
  Error closed_error(const std::string& reason, std::string_view state) const;
  /// These two need the lock.
  static Registration take(Registration& registration);
  static std::optional<Registration> take_last(Registrations& frame);
  /// Nothing, once no frame is left.
  std::optional<Registration> take_innermost();

  const std::string owner_;
  mutable std::mutex mutex_;
  /// Open frames, outermost first. A node keeps its address when it is extracted to be unwound.
  std::map<Frame, Registrations> frames_;
  std::uint64_t frames_opened_ = 0;
  std::uint64_t interruptions_ = 0;
  bool closing_ = false;
};

}  // namespace ebb::detail
