#include <algorithm>

#include <fmt/core.h>

#include "context/reporting.hpp"
#include "kernel/callee.hpp"
#include "kernel/failure.hpp"
#include "kernel/instance.hpp"
#include "kernel/journal.hpp"
#include "kernel/passage.hpp"
#include "kernel/retry.hpp"
#include "kernel/steps.hpp"
#include "kernel/timeout.hpp"

namespace ebb::kernel {
namespace {

/// A boot target that is a reference, or `{ref, when}`.
class RunStep final : public Step {
 public:
  RunStep(const Config& config, const Names& names)
      : Step{config},
        target_{(config.is_ref() ? config : config["ref"]).ref()},
        when_{config["when"].formula(names)} {}

  void run(Frame& frame) const override {
    if (when_.permits(frame.arguments())) target_.run();
  }

 private:
  Ref target_;
  Formula when_;
};

class InvokeStep final : public Step {
 public:
  InvokeStep(const Config& config, const Names& names)
      : Step{config},
        target_{Instance::of(config["invoke"].ref())},
        passage_{Passage::of(config["invoke"].ref())},
        target_identity_{target_in_journal(target_.declaration(), target_.name())},
        callee_{callee_in_journal(target_.declaration(), target_.name())},
        label_{config["name"].text(target_.name())},
        when_{config["when"].formula(names)},
        inputs_{config["inputs"].formula(names)},
        retry_{config["retry"]},
        timeout_{config["timeout"].duration()} {}

  void run(Frame& frame) const override {
    if (!frame.permits("when", when_)) return;
    // Even absent inputs are recorded: they are all that shows a replay which step was in hand.
    const auto compute = [&] { return inputs_ ? inputs_.evaluate(frame.arguments()) : Map{}; };
    const Value inputs = frame.journaled() ? decide_inputs(callee_, compute) : compute();
    Map entry = frame.journaled() || retry_.retries() > 0 ? call_with_retries(inputs)
                                                          : attempt(inputs, StepTimeout{timeout_, label_});
    if (!name().is_null()) frame.record(name(), std::move(entry));
  }

 private:
  /// Returns the step's entry in `steps`.
  Map attempt(const Value& inputs, const StepTimeout& timeout) const {
    Map entry;
    const auto call = [&] {
      return Passage::through(passage_, [&] { return target_.invoke(inputs, {.fields = &entry}); });
    };
    Value result = timeout_.count() > 0 ? timeout.call(call) : call();
    entry.set(result_key_, std::move(result));
    return entry;
  }

  // Each attempt has its own entry in a journal, so a replay neither repeats one nor starts the count again.
  Map call_with_retries(const Value& inputs) const {
    for (std::int64_t failures = 1;; ++failures) {
      const StepEvidence evidence;
      try {
        std::optional<JournalSegment> again;
        if (failures > 1) again.emplace("~retry");
        const StepTimeout timeout{timeout_, label_};
        return journaled_call(target_identity_, [&] { return Value{attempt(inputs, timeout)}; }).into_map();
      } catch (...) {
        if (failures > retry_.retries()) throw;
        const Error error = Error::from(std::current_exception());
        const std::optional<std::chrono::milliseconds> pause = least_pause(evidence.get());
        if (!pause || came_after_success(error) || !retry_.may_retry(error)) throw;
        back_off(failures, *pause, error);
      }
    }
  }

  /// What the other side asked for, when the attempt inside a change ended in the current exception. Nothing
  /// if the attempt may have changed something, or the wait would be too long.
  static std::optional<std::chrono::milliseconds> least_pause(const Evidence* attempt) {
    constexpr std::chrono::milliseconds kNone{0};
    if (!attempt) return kNone;
    const auto asked = attempt->judge(std::current_exception(), false).retry_after.value_or(kNone);
    return attempt->has_mark() || asked > kLongestPauseInSend ? std::nullopt : std::optional{asked};
  }

  static bool came_after_success(const Error& error) {
    return error.data()[kAlreadyApplied] == true ||
           (error.cause() && came_after_success(Error::from(error.cause())));
  }

  void back_off(std::int64_t failures, std::chrono::milliseconds least, const Error& pending) const {
    constexpr std::chrono::seconds kShortestParkedBackoff{30};
    const std::chrono::milliseconds delay = std::max(retry_.delay(failures), least);
    if (journaled_backoff(label_, delay, retry_.backoff(failures) >= kShortestParkedBackoff)) return;
    const RetryGate gate{InvokeContext::current()};
    throw Error{
        std::string{kCancelledCode},
        fmt::format("step '{}' was cancelled while waiting to re-attempt: {}", label_, gate.token().reason()),
        {.data = Map{{"step", label_}, {"pendingFailure", describe_failure(pending)}},
         .cause = std::current_exception()}};
  }

  Instance& target_;
  Passage::Shared passage_;
  std::string target_identity_;
  std::string callee_;
  std::string label_;
  Formula when_;
  Formula inputs_;
  RetryPolicy retry_;
  std::chrono::milliseconds timeout_;
  Value result_key_ = "result";
};

}  // namespace

void run_target(const Ref& target) {
  const Instance& instance = Instance::of(target);
  if (!JournalPlace::current() || instance.declaration().kind->capability == manifest::Capability::Service) {
    return target.run();
  }
  const JournalSegment segment{"targets"};
  journaled_call(target_in_journal(instance.declaration(), instance.name()), [&] {
    target.run();
    return Value{};
  });
}

std::unique_ptr<const Step> compile_call_step(const Config& config, const Names& names) {
  if (config["invoke"]) return std::make_unique<InvokeStep>(config, names);
  return std::make_unique<RunStep>(config, names);
}

}  // namespace ebb::kernel
