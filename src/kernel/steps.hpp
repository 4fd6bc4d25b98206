// The step engine. A list of steps is compiled once into a Block; each run of it has a Frame.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "ebb/config.hpp"
#include "kernel/formula.hpp"

namespace ebb::kernel {

/// What the expressions of one run see: the caller's arguments, then `steps`, then `error`.
class Frame {
 public:
  static constexpr std::size_t kMaxNames = 16;

  /// `names` counts the caller's, and `recorded` is how many results to expect.
  Frame(Arguments arguments, std::size_t names, std::size_t recorded);
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  Arguments arguments() const { return {slots_.data(), names_ + 2}; }
  /// True inside a durable run.
  bool journaled() const { return journaled_; }
  /// The formula's value, which a durable run records under `label`.
  Value decide(std::string_view label, const Formula& formula) const {
    return journaled_ ? decide_in_journal(label, formula) : formula.evaluate(arguments());
  }
  /// The same as a guard, which holds if it is absent.
  bool permits(std::string_view label, const Formula& guard) const {
    return !guard || is_truthy(decide(label, guard));
  }
  /// Sets `steps.NAME`.
  void record(const Value& name, Map&& entry);
  /// Binds `error`, and returns what it was. Null leaves it undefined.
  const Value* exchange_error(const Value* error) { return std::exchange(slots_[names_ + 1], error); }
  const Value& steps() const { return steps_; }
  Value take_steps() { return std::move(steps_); }

 private:
  Value decide_in_journal(std::string_view label, const Formula& formula) const;

  std::size_t names_;
  bool journaled_;
  Value steps_;
  std::array<const Value*, kMaxNames + 2> slots_;
};

class Step {
 public:
  explicit Step(const Config& config) : name_{config["name"].value()} {}
  virtual ~Step() = default;
  virtual void run(Frame& frame) const = 0;
  /// Null for a boot target without a name.
  const Value& name() const { return name_; }

 private:
  Value name_;
};

class Block {
 public:
  /// `names` ends with `steps` and `error`. An absent `config` makes an empty block.
  Block(Config config, const Names& names);

  /// A whole run. Returns `steps`. No step starts once `gate` is cancelled.
  Value run(Arguments arguments, const CancellationToken* gate = nullptr) const;
  /// A branch of a run.
  void run_in(Frame& frame, std::string_view label) const;

 private:
  Value run_body(Arguments arguments, const CancellationToken* gate) const;
  void run_branch(Frame& frame, std::string_view label) const;
  void run_steps(Frame& frame, const CancellationToken* gate) const;

  std::size_t caller_names_;
  /// The slots that the list was passed through. May be null.
  std::shared_ptr<const Passage> passage_;
  std::vector<std::unique_ptr<const Step>> steps_;
};

std::shared_ptr<const Block> compile_steps(const Config& config, Names names);

/// A step that calls a resource: one with `invoke`, or a boot target.
std::unique_ptr<const Step> compile_call_step(const Config& config, const Names& names);
/// Any other: `value`, `if`, `while`, `switch`, `try` or `throw`.
std::unique_ptr<const Step> compile_flow_step(const Config& config, const Names& names);

/// Runs one of the `targets` of a sequence. A durable run skips on replay one that has finished, but starts
/// a Service again.
void run_target(const Ref& target);

/// For each turn of a loop that may never wait: notices cancellation, and lets other fibers run now and then.
void pace_loop(std::int64_t turn);

}  // namespace ebb::kernel
