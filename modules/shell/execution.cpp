#include "modules/shell/execution.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "io/fiber.hpp"

namespace ebb::modules::shell {
namespace {

std::string command_line_of(const Value& inputs) {
  if (inputs["args"].is_null()) return std::string{inputs["command"].as_string()};
  std::string line;
  for (const Value& word : inputs["args"].as_list()) {
    // Each by itself, because a short secret is recognised only as a whole value.
    line.append(line.empty() ? "" : " ").append(redact_secrets(word.as_string()));
  }
  return line;
}

}  // namespace

Execution::Execution(const LocalHost& host, const Value& inputs, Logger log)
    : log_{std::move(log)}, command_line_{command_line_of(inputs)} {
  log_.debug("running a command", {{"process.command_line", command_line_}});
  io::Command command = host.command_for(inputs);
  const Value& text = inputs["stdin"];
  const io::Descriptor input = text.is_null() ? io::Descriptor{} : io::memory_file_of(text.as_string());
  command.descriptors = {input.get(), pipes_[0].write_end(), pipes_[1].write_end()};
  child_.emplace(command);
  for (OutputPipe& pipe : pipes_) pipe.close_write_end();

  if (inputs["timeoutMs"].is_null()) return;
  timeout_ = std::chrono::milliseconds{inputs["timeoutMs"].as_int()};
  deadline_ = io::after(timeout_);
  on_deadline_.emplace(timer_.token(), [this] { kill_at_deadline(); });
  if (deadline_ != io::kNoDeadline) timer_.cancel_at(deadline_);
}

void Execution::kill_at_deadline() {
  if (std::ranges::any_of(pipes_, &OutputPipe::has_writer)) is_overdue_ = true;
  child_->kill();
}

std::optional<Printed> Execution::read() {
  const CancellationToken& cancellation = InvokeContext::current().cancellation();
  io::yield();  // a command that never pauses must not keep the loop
  while (true) {
    cancellation.throw_if_cancelled();
    if (std::optional<Printed> printed = read_now()) return printed;
    std::vector<pollfd> pipes = open_pipes();
    if (pipes.empty()) return std::nullopt;
    if (!io::wait_any(pipes, deadline_, cancellation)) kill_at_deadline();
  }
}

std::optional<Printed> Execution::read_now() {
  for (std::size_t tried = 0; tried < pipes_.size(); ++tried) {
    const std::size_t index = next_pipe_++ % pipes_.size();
    // A process that has left the group survives the kill, and could print for ever.
    const bool is_last_read = is_overdue_;
    std::string text = pipes_[index].read_text();
    if (is_last_read) pipes_[index].stop_reading();
    if (!text.empty()) return Printed{static_cast<Printed::Channel>(index), std::move(text)};
  }
  return std::nullopt;
}

std::vector<pollfd> Execution::open_pipes() const {
  std::vector<pollfd> open;
  for (const OutputPipe& pipe : pipes_) {
    if (!pipe.has_ended()) open.push_back({.fd = pipe.read_end(), .events = POLLIN});
  }
  return open;
}

io::Exit Execution::finish() {
  const std::optional<io::Exit> exit = child_->wait(deadline_, InvokeContext::current().cancellation());
  if (!exit || is_overdue_ || (exit->signal == SIGKILL && io::Clock::now() >= deadline_)) {
    throw Error{"ERR_COMMAND_TIMEOUT",
                fmt::format("The command timed out after {}ms, and was killed", timeout_.count()),
                {.data = Map{{"errno", "ETIMEDOUT"}}}};
  }
  if (exit->code != 0) {
    log_.info("a command exited with a failure",
              {{"process.command_line", command_line_}, {"process.exit.code", exit->code}});
  }
  return *exit;
}

}  // namespace ebb::modules::shell
