#include "kernel/steps.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "context/reporting.hpp"
#include "io/fiber.hpp"
#include "kernel/journal.hpp"
#include "kernel/passage.hpp"

namespace ebb::kernel {

Frame::Frame(Arguments arguments, std::size_t names, std::size_t recorded)
    : names_{names}, journaled_{JournalPlace::current() != nullptr} {
  Map steps;
  steps.reserve(recorded);
  steps_ = std::move(steps);
  for (std::size_t i = 0; i < names; ++i) slots_[i] = i < arguments.size() ? arguments[i] : nullptr;
  slots_[names] = &steps_;
  slots_[names + 1] = nullptr;
}

Value Frame::decide_in_journal(std::string_view label, const Formula& formula) const {
  return kernel::decide(label, [&] { return formula.evaluate(arguments()); });
}

void Frame::record(const Value& name, Map&& entry) {
  Map steps = std::move(steps_).into_map();
  steps.set(name, std::move(entry));
  steps_ = std::move(steps);
}

Block::Block(Config config, const Names& names)
    : caller_names_{names.size() - 2}, passage_{Passage::take_entered(config)} {
  for (const Config& step : config.items()) {
    const bool calls = step.is_ref() || step["ref"] || step["invoke"];
    steps_.push_back(calls ? compile_call_step(step, names) : compile_flow_step(step, names));
  }
}

Value Block::run(Arguments arguments, const CancellationToken* gate) const {
  return Passage::through(passage_, [&] { return run_body(arguments, gate); });
}

void Block::run_in(Frame& frame, std::string_view label) const {
  Passage::through(passage_, [&] { run_branch(frame, label); });
}

Value Block::run_body(Arguments arguments, const CancellationToken* gate) const {
  Frame frame{arguments, caller_names_, steps_.size()};
  if (frame.journaled()) {
    const JournalSegment body;
    run_steps(frame, gate);
  } else {
    run_steps(frame, gate);
  }
  return frame.take_steps();
}

void Block::run_branch(Frame& frame, std::string_view label) const {
  if (!frame.journaled()) return run_steps(frame, nullptr);
  const JournalSegment branch{label};
  run_steps(frame, nullptr);
}

// An exception pays for each frame that has something to destroy, so outside a durable run this has nothing.
void Block::run_steps(Frame& frame, const CancellationToken* gate) const {
  for (const auto& step : steps_) {
    if (gate) gate->throw_if_cancelled();
    if (frame.journaled()) {
      const JournalSegment segment{step->name().as_string()};
      step->run(frame);
    } else {
      step->run(frame);
    }
  }
}

std::shared_ptr<const Block> compile_steps(const Config& config, Names names) {
  if (names.size() > Frame::kMaxNames) {
    throw config.invalid(fmt::format("steps can be given at most {} names", Frame::kMaxNames));
  }
  names.insert(names.end(), {"steps", "error"});
  return std::make_shared<Block>(config, names);
}

void pace_loop(std::int64_t turn) {
  constexpr std::int64_t kTurnsBetweenYields = 1024;
  if ((turn + 1) % kTurnsBetweenYields == 0) io::yield();
  const CancellationToken& cancellation = InvokeContext::current().cancellation();
  if (cancellation.is_cancelled()) throw_unsent({std::string{kCancelledCode}, cancellation.reason()});
}

}  // namespace ebb::kernel

namespace ebb {

Value StepList::run(Arguments arguments) const { return block_ ? block_->run(arguments) : Map{}; }

}  // namespace ebb
