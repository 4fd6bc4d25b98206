#include "ebb/chain.hpp"

#include <atomic>
#include <ranges>

#include <fmt/format.h>

#include "ebb/log.hpp"
#include "lifecycle/frame_stack.hpp"
#include "lifecycle/step_gate.hpp"

namespace ebb {
namespace {
std::atomic<lifecycle::StepGate> step_gate = nullptr;
}  // namespace

void lifecycle::set_step_gate(StepGate gate) { step_gate = gate; }

namespace detail {

/// One execution of a chain, and afterwards what its Dispose undoes.
class ChainRun {
 public:
  ChainRun(std::shared_ptr<FrameStack> frames, std::uint64_t tolerated_interruptions)
      : frames_{std::move(frames)}, tolerated_interruptions_{tolerated_interruptions} {}

  Chain::Erased execute(const std::vector<Chain::Step>& chain) {
    Chain::Erased result;
    for (const auto& step : chain) {
      expect_open(step.reason);
      Steps steps{*this, step.reason};
      result = step.body(result.get(), steps);
    }
    return result;
  }

  void expect_open(const std::string& reason) const {
    frames_->expect_open(reason, tolerated_interruptions_);
    if (const auto gate = step_gate.load(std::memory_order_relaxed)) gate(frames_->owner(), reason);
  }

  void keep(const std::string& reason, Inverse inverse) {
    if (inverse) registrations_.push_back(frames_->add(reason, std::move(inverse)));
  }

  void dispose() const {
    Refusals refusals;
    for (const auto& registration : std::views::reverse(registrations_)) {
      frames_->dispose(*registration, refusals);
    }
    if (refusals.size() == 1) std::rethrow_exception(refusals.front().error);
    if (!refusals.empty()) throw recovery_error(frames_->owner(), refusals);
  }

 private:
  std::shared_ptr<FrameStack> frames_;
  std::uint64_t tolerated_interruptions_;
  std::vector<std::shared_ptr<Registration>> registrations_;
};

}  // namespace detail

void Steps::keep(Inverse inverse) { run_.keep(reason_, std::move(inverse)); }

void Steps::yield(Inverse inverse) {
  keep(std::move(inverse));
  run_.expect_open(reason_);
}

void Dispose::operator()() const {
  // An inverse may destroy this very object.
  if (const auto run = run_) run->dispose();
}

Performed<> Chain::perform() && { return {perform_erased().dispose}; }

Performed<Chain::Erased> Chain::perform_erased() {
  if (steps_.empty()) return {};
  if (!frames_) {
    throw Error{"ERR_EFFECT_SCOPE_MISSING",
                fmt::format("'{}' belongs to no scope; start its chain with ctx.effect() or scope.effect()",
                            steps_.front().reason)};
  }
  Dispose dispose;
  dispose.run_ = std::make_shared<detail::ChainRun>(frames_, frames_->interruptions());
  auto result = dispose.run_->execute(std::exchange(steps_, {}));
  return {std::move(result), std::move(dispose)};
}

Error recovery_error(std::string_view owner, const Refusals& refusals, std::exception_ptr cause) {
  std::string message{owner};
  if (cause) message += fmt::format(" failed ({}), and then", Error::from(cause).message());
  message += " could not undo";
  List failures;
  for (const auto& refusal : refusals) {
    const auto error = Error::from(refusal.error);
    message += fmt::format("{} '{}': {}", failures.empty() ? "" : ";", refusal.reason, error.message());
    failures.push_back(Map{{"reason", refusal.reason}, {"code", error.code()}, {"message", error.message()}});
  }
  return {"ERR_EFFECT_RECOVERY_FAILED", message, {.data = Map{{"failures", failures}}, .cause = cause}};
}

EffectScope::EffectScope(std::string owner)
    : frames_{std::make_shared<detail::FrameStack>(std::move(owner))} {}

EffectScope::~EffectScope() {
  const auto refusals = close();
  if (!refusals.empty())
    Logger::global().error("an inverse refused", recovery_error(frames_->owner(), refusals));
}

Chain EffectScope::empty_chain() const {
  Chain chain;
  chain.frames_ = frames_;
  return chain;
}

void EffectScope::run(Chain chain) { detail::ChainRun{frames_, 0}.execute(std::exchange(chain.steps_, {})); }

EffectScope::Frame EffectScope::open_frame() { return frames_->open_frame(); }
void EffectScope::drop_if_empty(Frame frame) { frames_->drop_if_empty(frame); }
Refusals EffectScope::unwind(Frame frame) { return frames_->unwind(frame); }
Refusals EffectScope::close() { return frames_->close(); }
void EffectScope::interrupt() { frames_->interrupt(); }
bool EffectScope::closed() const { return frames_->closed(); }

}  // namespace ebb
