#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "context/reporting.hpp"
#include "ebb/stream.hpp"
#include "ebb/work.hpp"
#include "kernel/modules.hpp"
#include "modules/shell/execution.hpp"
#include "modules/shell/local_host.hpp"

namespace ebb::modules::shell {
namespace {

constexpr std::size_t kMaxOutputBytes = std::size_t{64} << 20;

std::unique_ptr<Execution> start(const LocalHost& host, const Value& inputs, const Logger& log) {
  std::unique_ptr<Execution> execution;
  try {
    run_blocking([&] {
      // Again, because the wait for this thread may have been long.
      const InvokeContext& context = InvokeContext::current();
      if (context.cancellation().is_cancelled() || !may_send(context)) return;
      execution = std::make_unique<Execution>(host, inputs, log);
    });
  } catch (const Error& failure) {
    throw NothingChangedError{
        "ERR_SPAWN_FAILED", redact_secrets(failure.message()), {.data = failure.data()}};
  } catch (const std::exception& failure) {
    throw NothingChangedError{"ERR_SPAWN_FAILED", redact_secrets(failure.what())};
  }
  if (!execution) throw NothingChangedError{std::string{kCancelledCode}, "The command was not started"};
  return execution;
}

Value gather(Execution& execution) {
  std::string output;
  std::string errors;
  while (const std::optional<Printed> printed = execution.read()) {
    if (output.size() + errors.size() + printed->text.size() > kMaxOutputBytes) {
      throw Error{"ERR_COMMAND_OUTPUT_TOO_LARGE",
                  fmt::format("The command printed more than {} MiB, and was killed; use Shell.CommandStream",
                              kMaxOutputBytes >> 20)};
    }
    (printed->channel == Printed::Channel::Output ? output : errors) += printed->text;
  }
  const io::Exit exit = execution.finish();
  if (exit.signal != 0) {
    throw Error{"ERR_COMMAND_KILLED",
                "The command was terminated by signal " + exit.signal_name(),
                {.data = Map{{"signal", exit.signal_name()}}}};
  }
  return Map{{"stdout", output}, {"stderr", errors}, {"exitCode", exit.code}};
}

// Otherwise an undo that failed would be recorded as done.
void require_success(const Value& result, const List& success) {
  const Value& code = result["exitCode"];
  if (std::ranges::find(success, code) != success.end()) return;
  throw Error{
      "ERR_COMMAND_FAILED", fmt::format("The command exited with {}", code.as_int()), {.data = result}};
}

class Command final : public Controller {
 public:
  explicit Command(ResourceContext& ctx) : host_{ctx.config()["host"].ref().as<LocalHost>()} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    Value result;
    attempt_change([&] {
      result = gather(*start(host_, inputs, ctx.log()));
      if (InvokeContext::current().inside_change()) require_success(result, inputs["success"].as_list());
    });
    return result;
  }

 private:
  const LocalHost& host_;
};

/// Readers that were written for Telo expect the system's name for the failure as its code.
Value error_record(const Error& error) {
  const Value code = error.data()["errno"].is_null() ? Value{error.code()} : error.data()["errno"];
  return Map{{"type", "error"}, {"error", Map{{"code", code}, {"message", error.message()}}}};
}

class Records final : public Stream {
 public:
  explicit Records(std::unique_ptr<Execution> execution) : execution_{std::move(execution)} {
    if (const Evidence* evidence = evidence_of(InvokeContext::current())) evidence_ = *evidence;
  }
  ~Records() override { close(); }

  std::optional<Value> next() override {
    if (!execution_) return std::nullopt;
    try {
      if (const std::optional<Printed> printed = execution_->read()) {
        return Map{{"type", printed->channel == Printed::Channel::Output ? "stdout" : "stderr"},
                   {"chunk", printed->text}};
      }
      return exit_record(std::exchange(execution_, nullptr)->finish());
    } catch (const Error& error) {
      execution_.reset();
      report_failure(std::current_exception(), Mark::InDoubt);
      if (error.code() == kCancelledCode) throw;
      return error_record(error);
    }
  }

  /// Nobody has learnt how far the command got.
  void close() override {
    if (execution_ && evidence_) evidence_->add_answer(Mark::InDoubt);
    execution_.reset();
  }

 private:
  static Value exit_record(const io::Exit& exit) {
    if (exit.signal != 0 || exit.code != 0) report_answer(Mark::InDoubt);
    if (exit.signal == 0) return Map{{"type", "exit"}, {"exitCode", exit.code}, {"signal", nullptr}};
    return Map{{"type", "exit"}, {"exitCode", nullptr}, {"signal", exit.signal_name()}};
  }

  std::unique_ptr<Execution> execution_;
  /// Of the change that started the command, since any context may drop the stream.
  std::optional<Evidence> evidence_;
};

class CommandStream final : public Controller {
 public:
  explicit CommandStream(ResourceContext& ctx) : host_{ctx.config()["host"].ref().as<LocalHost>()} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    Value output;
    try {
      attempt_change(
          [&] { output = Value::object(std::make_shared<Records>(start(host_, inputs, ctx.log()))); });
    } catch (const NothingChangedError& error) {
      if (error.code() == kCancelledCode) throw;
      output = make_stream([only = std::optional{error_record(error)}]() mutable {
        return std::exchange(only, std::nullopt);
      });
    }
    return Map{{"output", output}};
  }

 private:
  const LocalHost& host_;
};

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<LocalHost>("shell/LocalHost");
  modules.add_controller<Command>("shell/Command");
  modules.add_controller<CommandStream>("shell/CommandStream");
}

}  // namespace ebb::modules::shell
