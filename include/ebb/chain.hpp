// Lifecycle effects: each allocation is paired with its inverse, so there is no teardown to forget.
//
// A chain only describes steps. When it runs, each inverse joins the innermost open frame of an EffectScope
// at the moment it is produced, and from then on runs exactly once: on dispose(), or when the frame unwinds.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ebb/error.hpp"

namespace ebb {

/// Undoes one action, or refuses by throwing. It runs on the root context, so no cancellation stops it.
using Inverse = std::function<void()>;

/// What a body returns when it has something to undo: `Done{result, inverse}` or `Done{inverse}`.
/// A body with nothing to undo returns its result alone, or nothing.
template <class Result = void>
struct [[nodiscard]] Done {
  Result result;
  Inverse inverse;
};
template <>
struct [[nodiscard]] Done<void> {
  Inverse inverse;
};
template <class Result, class Undo>
Done(Result, Undo) -> Done<Result>;
template <class Undo>
Done(Undo) -> Done<void>;

namespace detail {
class FrameStack;
class ChainRun;
}  // namespace detail

/// The iterator form: a body that takes `Steps&` hands over one inverse for each step that it completes.
class Steps {
 public:
  Steps(const Steps&) = delete;
  Steps& operator=(const Steps&) = delete;

  /// Registers the inverse. Then, if the scope is shutting down, throws ERR_EFFECT_SCOPE_CLOSED.
  void yield(Inverse inverse);

 private:
  friend class Chain;
  friend class detail::ChainRun;
  Steps(detail::ChainRun& run, const std::string& reason) : run_{run}, reason_{reason} {}
  void keep(Inverse inverse);

  detail::ChainRun& run_;
  const std::string& reason_;
};

/// Undoes one performed chain early, last step first, and leaves every other effect alone. It may be called
/// at any time, from any thread, and again. Dropping it undoes nothing: the frame still will.
class Dispose {
 public:
  Dispose() = default;
  /// Runs all the inverses, then throws what one refused with, or ERR_EFFECT_RECOVERY_FAILED for several.
  void operator()() const;

 private:
  friend class Chain;
  std::shared_ptr<detail::ChainRun> run_;
};

template <class Result = void>
struct Performed {
  Result result;
  Dispose dispose;
};
template <>
struct Performed<void> {
  Dispose dispose;
};

template <class Result>
class ChainOf;

/// What init() and run() return. `Chain{}` does nothing.
class [[nodiscard]] Chain {
 public:
  Chain() = default;
  Chain(Chain&&) = default;
  Chain& operator=(Chain&&) = default;

  /// Adds a step whose body takes nothing or `Steps&`. Returns a ChainOf its result.
  template <class Body>
  auto effect(std::string reason, Body body) && {
    return extend<void>(std::move(reason), std::move(body));
  }

  /// Runs the chain here and now. If a step throws, the inverses before it stay on the frame.
  Performed<> perform() &&;

  bool empty() const { return steps_.empty(); }

 protected:
  using Erased = std::shared_ptr<void>;

  template <class Previous, class Body>
  auto extend(std::string reason, Body body);
  Performed<Erased> perform_erased();

 private:
  friend class EffectScope;
  friend class detail::ChainRun;
  struct Step {
    std::string reason;
    std::function<Erased(void* previous, Steps& steps)> body;
  };

  template <class Previous, class Body>
  static auto call(Body& body, void* previous, Steps& steps);
  template <class Result>
  static Result settle(Result result, Steps&) {
    return result;
  }
  template <class Result>
  static Result settle(Done<Result> done, Steps& steps) {
    steps.keep(std::move(done.inverse));
    if constexpr (!std::is_void_v<Result>) return std::move(done.result);
  }

  std::shared_ptr<detail::FrameStack> frames_;
  std::vector<Step> steps_;
};

/// A chain that knows the type of its last result. It converts to a plain Chain.
template <class Result>
class [[nodiscard]] ChainOf : public Chain {
 public:
  /// Adds a step whose body takes the previous result by reference, `Steps&`, both in that order, or neither.
  template <class Body>
  auto effect(std::string reason, Body body) && {
    return extend<Result>(std::move(reason), std::move(body));
  }

  Performed<Result> perform() && {
    auto [result, dispose] = perform_erased();
    if constexpr (std::is_void_v<Result>) {
      return {std::move(dispose)};
    } else {
      return {std::move(*static_cast<Result*>(result.get())), std::move(dispose)};
    }
  }

 private:
  friend class Chain;
  explicit ChainOf(Chain chain) : Chain{std::move(chain)} {}
};

/// An inverse that threw, with the reason of its step.
struct Refusal {
  std::string reason;
  std::exception_ptr error;
};
using Refusals = std::vector<Refusal>;

/// ERR_EFFECT_RECOVERY_FAILED, naming each refusal and, if given, the failure that began the unwinding.
Error recovery_error(std::string_view owner, const Refusals& refusals, std::exception_ptr cause = {});

/// One owner's stack of frames. The kernel keeps one for each resource; a program may use one alone.
/// Any thread may call it, and no lock is held while a body or an inverse runs.
class EffectScope {
 public:
  enum class Frame : std::uint64_t {};

  /// Opens the outermost frame. `owner` is for messages.
  explicit EffectScope(std::string owner);
  EffectScope(const EffectScope&) = delete;
  EffectScope& operator=(const EffectScope&) = delete;
  /// Closes the scope, and logs any refusal.
  ~EffectScope();

  /// Starts a chain whose perform() registers here.
  template <class Body>
  auto effect(std::string reason, Body body) const {
    return empty_chain().effect(std::move(reason), std::move(body));
  }
  Chain empty_chain() const;

  /// Throws ERR_EFFECT_SCOPE_CLOSED once the scope is closing.
  Frame open_frame();
  /// Runs what a lifecycle method returned. If a step throws, the inverses before it stay on the frame.
  void run(Chain chain);
  /// Closes a frame that holds nothing, so that repeated runs use no memory. Leaves any other open.
  void drop_if_empty(Frame frame);

  /// Runs one frame's inverses, last first, and closes it. Frames opened before or after it stay.
  [[nodiscard]] Refusals unwind(Frame frame);
  /// Unwinds every frame, innermost first. From its start, a chain throws ERR_EFFECT_SCOPE_CLOSED instead
  /// of starting a step. It does not wait for a step in flight, whose inverse runs as soon as it is produced.
  [[nodiscard]] Refusals close();
  /// For a shutdown during start-up: the chains in flight, and any later run(), throw
  /// ERR_EFFECT_SCOPE_CLOSED at their next step. Wait for that, then close(), to keep the order exact.
  void interrupt();
  bool closed() const;

 private:
  std::shared_ptr<detail::FrameStack> frames_;
};

template <class Previous, class Body>
auto Chain::call(Body& body, [[maybe_unused]] void* previous, [[maybe_unused]] Steps& steps) {
  using Input = std::add_lvalue_reference_t<Previous>;
  if constexpr (std::is_invocable_v<Body&, Input, Steps&>) {
    return body(*static_cast<Previous*>(previous), steps);
  } else if constexpr (std::is_invocable_v<Body&, Input>) {
    return body(*static_cast<Previous*>(previous));
  } else if constexpr (std::is_invocable_v<Body&, Steps&>) {
    return body(steps);
  } else {
    return body();
  }
}

template <class Previous, class Body>
auto Chain::extend(std::string reason, Body body) {
  auto settled = [body = std::move(body)](void* previous, Steps& steps) mutable {
    using Returned = decltype(call<Previous>(body, previous, steps));
    if constexpr (std::is_void_v<Returned>) {
      call<Previous>(body, previous, steps);
    } else {
      static_assert(!std::is_convertible_v<Returned, Inverse>, "return Done{inverse}, or it never runs");
      return settle(call<Previous>(body, previous, steps), steps);
    }
  };
  using Result = std::invoke_result_t<decltype(settled)&, void*, Steps&>;
  auto erased = [settled = std::move(settled)](void* previous, Steps& steps) mutable -> Erased {
    if constexpr (std::is_void_v<Result>) {
      settled(previous, steps);
      return nullptr;
    } else {
      return std::make_shared<Result>(settled(previous, steps));
    }
  };
  steps_.push_back({std::move(reason), std::move(erased)});
  return ChainOf<Result>{std::move(*this)};
}

}  // namespace ebb
