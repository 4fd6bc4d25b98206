#include <map>
#include <optional>

#include <fmt/core.h>

#include "context/reporting.hpp"
#include "ebb/work.hpp"
#include "kernel/checkpoints.hpp"
#include "kernel/failure.hpp"
#include "kernel/finally.hpp"
#include "kernel/journal.hpp"
#include "kernel/steps.hpp"
#include "value/text.hpp"

namespace ebb::kernel {
namespace {

class ValueStep final : public Step {
 public:
  ValueStep(const Config& config, const Names& names)
      : Step{config}, value_{config["value"].formula(names)} {}

  void run(Frame& frame) const override {
    Map entry;
    try {
      entry.set(result_key_, frame.decide("value", value_));
    } catch (const Error& error) {
      if (!may_be_handled(error)) throw;
      throw Error{error.code(),
                  fmt::format("Step \"{}\": {}", name().as_string(), error.message()),
                  {.data = Map{{"step", name()}}}};
    }
    frame.record(name(), std::move(entry));
  }

 private:
  Formula value_;
  Value result_key_ = "result";
};

class IfStep final : public Step {
 public:
  IfStep(const Config& config, const Names& names) : Step{config}, otherwise_{config["else"], names} {
    const auto add = [&](const Config& branch, std::string label) {
      branches_.push_back({branch["if"].formula(names), Block{branch["then"], names}, std::move(label)});
    };
    add(config, "then");
    for (const Config& branch : config["elseif"].items()) {
      add(branch, fmt::format("elseif[{}]/then", branches_.size() - 1));
    }
  }

  void run(Frame& frame) const override {
    for (const auto& [condition, block, label] : branches_) {
      if (frame.permits("if", condition)) return block.run_in(frame, label);
    }
    otherwise_.run_in(frame, "else");
  }

 private:
  struct Branch {
    Formula condition;
    Block block;
    std::string label;
  };
  std::vector<Branch> branches_;
  Block otherwise_;
};

class WhileStep final : public Step {
 public:
  WhileStep(const Config& config, const Names& names)
      : Step{config}, condition_{config["while"].formula(names)}, body_{config["do"], names} {}

  void run(Frame& frame) const override {
    if (frame.journaled()) return run_with_checkpoints(frame);
    std::int64_t turn = 0;
    while (take_turn(frame, turn)) ++turn;
  }

 private:
  bool take_turn(Frame& frame, std::int64_t turn) const {
    if (!frame.permits("while", condition_)) return false;
    pace_loop(turn);
    body_.run_in(frame, "do");
    return true;
  }

  void run_with_checkpoints(Frame& frame) const {
    const Value before = frame.steps();
    LoopCheckpoints checkpoints;
    if (const Value& state = checkpoints.state(); state.is_map()) {
      for (const auto& [name, entry] : state.as_map()) frame.record(name, Map{entry.as_map()});
    }
    const auto recorded_in_loop = [&] {
      Map changed;
      for (const auto& [name, entry] : frame.steps().as_map()) {
        if (entry != before[name.as_string()]) changed.set(name, entry);
      }
      return Value{std::move(changed)};
    };
    for (std::int64_t turn = checkpoints.first_turn();; ++turn) {
      checkpoints.before_turn(turn, recorded_in_loop);
      if (!take_turn(frame, turn)) return;
    }
  }

  Formula condition_;
  Block body_;
};

class SwitchStep final : public Step {
 public:
  SwitchStep(const Config& config, const Names& names) : Step{config}, key_{config["switch"].formula(names)} {
    for (const Config& branch : config["cases"].items()) cases_.try_emplace(branch.key(), branch, names);
    if (config["default"]) fallback_.emplace(config["default"], names);
  }

  void run(Frame& frame) const override {
    const std::string key = to_text(frame.decide("switch", key_));
    if (const auto match = cases_.find(key); match != cases_.end())
      return match->second.run_in(frame, frame.journaled() ? "cases/" + key : "");
    if (fallback_) return fallback_->run_in(frame, "default");
    throw Error{"INTERNAL_ERROR",
                fmt::format("switch step '{}' has no matching case for \"{}\" and no default",
                            name().as_string(), key)};
  }

 private:
  Formula key_;
  std::map<std::string, Block> cases_;
  std::optional<Block> fallback_;
};

class TryStep final : public Step {
 public:
  TryStep(const Config& config, const Names& names)
      : Step{config}, when_{config["when"].formula(names)}, body_{config["try"], names} {
    if (config["catch"]) handler_.emplace(config["catch"], names);
    if (config["finally"]) finally_.emplace(config["finally"], names);
  }

  void run(Frame& frame) const override {
    if (!frame.permits("when", when_)) return;
    if (JournalPlace* place = frame.journaled() ? JournalPlace::current() : nullptr) place->admit_block();
    std::exception_ptr failure = failure_of([&] { body_.run_in(frame, "try"); });
    if (failure) throw_if_run_is_halted();
    if (failure && handler_ && may_be_handled(Error::from(failure)))
      failure = run_handler(Handler::Catch, *handler_, frame, failure);
    if (finally_) {
      const FinallyScope scope;
      if (std::exception_ptr thrown = run_handler(Handler::Finally, *finally_, frame, failure))
        failure = std::move(thrown);
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  using Handler = Evidence::Handler;

  template <class Work>
  static std::exception_ptr failure_of(const Work& work) {
    try {
      work();
      return nullptr;
    } catch (const Error& error) {
      if (is_suspension(error)) throw;
      return std::current_exception();
    } catch (...) {
      return std::current_exception();
    }
  }

  /// Returns what the block threw, if anything.
  std::exception_ptr run_handler(Handler handler, const Block& block, Frame& frame,
                                 const std::exception_ptr& failure) const {
    Value error;
    if (failure) {
      Map fields = describe_failure(Error::from(failure));
      fields.set("step", name());
      error = std::move(fields);
    }
    const Value* outer = frame.exchange_error(&error);
    std::exception_ptr thrown =
        failure_of([&] { block.run_in(frame, handler == Handler::Catch ? "catch" : "finally"); });
    frame.exchange_error(outer);
    if (!thrown || !failure) return thrown;

    const std::exception_ptr passed_on = with_doubtful_cause(thrown, failure);
    if (const auto& sending = InvokeContext::current().sending())
      sending->evidence.add_replacement(handler, failure, thrown, passed_on);
    return passed_on;
  }

  /// Renaming an action's unknown outcome must not let a `retry` further out run it again.
  static std::exception_ptr with_doubtful_cause(const std::exception_ptr& thrown,
                                                const std::exception_ptr& replaced) {
    const Error error = Error::from(thrown);
    if (error.in_doubt() || !Error::from(replaced).in_doubt()) return thrown;
    return std::make_exception_ptr(
        Error{error.code(), error.message(), {.data = error.data(), .cause = replaced}});
  }

  Formula when_;
  Block body_;
  std::optional<Block> handler_;
  std::optional<Block> finally_;
};

class ThrowStep final : public Step {
 public:
  ThrowStep(const Config& config, const Names& names)
      : Step{config}, error_{config["throw"].formula(names)} {}

  void run(Frame& frame) const override {
    const std::exception_ptr error = std::make_exception_ptr(error_for(frame));
    if (const auto& sending = InvokeContext::current().sending()) sending->evidence.add_authors_error(error);
    std::rethrow_exception(error);
  }

 private:
  Error error_for(const Frame& frame) const {
    const Value error = frame.decide("throw", error_);
    const Value& code = error["code"];
    if (!code.is_string() || code.as_string().empty()) {
      throw Error{
          "INVALID_THROW_STEP",
          fmt::format("the `code` of step '{}' must resolve to a non-empty string", name().as_string()),
          {.data = Map{{"step", name()}, {"code", code}}}};
    }
    const Value& message = error["message"].is_string() ? error["message"] : code;
    return {to_text(code), to_text(message), {.data = error["data"]}};
  }

  Formula error_;
};

}  // namespace

std::unique_ptr<const Step> compile_flow_step(const Config& config, const Names& names) {
  if (config["if"]) return std::make_unique<IfStep>(config, names);
  if (config["while"]) return std::make_unique<WhileStep>(config, names);
  if (config["switch"]) return std::make_unique<SwitchStep>(config, names);
  if (config["try"]) return std::make_unique<TryStep>(config, names);
  if (config["throw"]) return std::make_unique<ThrowStep>(config, names);
  if (config["value"]) return std::make_unique<ValueStep>(config, names);
  throw config.invalid("a step needs one of invoke, value, if, while, switch, try and throw");
}

}  // namespace ebb::kernel
