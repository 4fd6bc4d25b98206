#include "lifecycle/frame_stack.hpp"

#include <fmt/format.h>

#include "ebb/context.hpp"

namespace ebb::detail {
namespace {

void run_inverse(Registration taken, Refusals& refusals) {
  const ContextScope uncancellable{InvokeContext::root()};
  try {
    taken.inverse();
  } catch (...) {
    refusals.push_back({std::move(taken.reason), std::current_exception()});
  }
}

}  // namespace

FrameStack::FrameStack(std::string owner) : owner_{std::move(owner)} { open_frame(); }

FrameStack::Frame FrameStack::open_frame() {
  const std::lock_guard lock{mutex_};
  if (closing_) throw closed_error("open a frame", "has been torn down");
  return frames_.try_emplace(Frame{frames_opened_++}).first->first;
}

void FrameStack::drop_if_empty(Frame frame) {
  const std::lock_guard lock{mutex_};
  const auto found = frames_.find(frame);
  if (found != frames_.end() && found->second.empty()) frames_.erase(found);
}

Refusals FrameStack::unwind(Frame frame) {
  std::unique_lock lock{mutex_};
  Refusals refusals;
  // A close() under way runs this frame too, in its turn.
  if (closing_) return refusals;
  auto node = frames_.extract(frame);
  if (!node) return refusals;
  while (auto taken = take_last(node.mapped())) {
    lock.unlock();
    run_inverse(std::move(*taken), refusals);
    lock.lock();
  }
  return refusals;
}

Refusals FrameStack::close() {
  Refusals refusals;
  {
    const std::lock_guard lock{mutex_};
    if (std::exchange(closing_, true)) return refusals;
  }
  while (auto taken = take_innermost()) run_inverse(std::move(*taken), refusals);
  return refusals;
}

bool FrameStack::closed() const {
  const std::lock_guard lock{mutex_};
  return closing_;
}

void FrameStack::interrupt() {
  const std::lock_guard lock{mutex_};
  ++interruptions_;
}

std::uint64_t FrameStack::interruptions() const {
  const std::lock_guard lock{mutex_};
  return interruptions_;
}

void FrameStack::expect_open(const std::string& reason, std::uint64_t tolerated) const {
  const std::lock_guard lock{mutex_};
  if (closing_) throw closed_error(reason, "has been torn down");
  if (interruptions_ > tolerated) throw closed_error(reason, "is shutting down");
}

std::shared_ptr<Registration> FrameStack::add(const std::string& reason, Inverse inverse) {
  auto registration = std::make_shared<Registration>(Registration{reason, std::move(inverse)});
  {
    const std::lock_guard lock{mutex_};
    if (!frames_.empty()) {
      auto& innermost = frames_.rbegin()->second;
      registration->position = innermost.insert(innermost.end(), registration);
      registration->frame = &innermost;
      return registration;
    }
  }
  Refusals refusals;
  run_inverse(std::move(*registration), refusals);
  auto closed = closed_error(reason, "has been torn down");
  if (!refusals.empty()) throw recovery_error(owner_, refusals, std::make_exception_ptr(closed));
  throw Error{std::move(closed)};
}

void FrameStack::dispose(Registration& registration, Refusals& refusals) {
  std::unique_lock lock{mutex_};
  if (!registration.frame) return;
  auto taken = take(registration);
  lock.unlock();
  run_inverse(std::move(taken), refusals);
}

Error FrameStack::closed_error(const std::string& reason, std::string_view state) const {
  return {"ERR_EFFECT_SCOPE_CLOSED",
          fmt::format("{} {}, so it cannot go on with '{}'", owner_, state, reason)};
}

Registration FrameStack::take(Registration& registration) {
  Registration taken{std::move(registration.reason), std::exchange(registration.inverse, nullptr)};
  // This may destroy the registration, so it comes last.
  std::exchange(registration.frame, nullptr)->erase(registration.position);
  return taken;
}

std::optional<Registration> FrameStack::take_last(Registrations& frame) {
  if (frame.empty()) return std::nullopt;
  return take(*frame.back());
}

std::optional<Registration> FrameStack::take_innermost() {
  const std::lock_guard lock{mutex_};
  while (!frames_.empty()) {
    const auto innermost = std::prev(frames_.end());
    if (auto taken = take_last(innermost->second)) return taken;
    frames_.erase(innermost);
  }
  return std::nullopt;
}

}  // namespace ebb::detail
