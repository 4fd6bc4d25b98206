#include "kernel/hosts/process.hpp"

#include <array>

#include <fcntl.h>
#include <unistd.h>

#include "ebb/log.hpp"

namespace ebb::kernel::hosts {
namespace {

constexpr std::chrono::seconds kTimeToExit{1};
constexpr std::size_t kBytesInAPipe = std::size_t{64} << 10;
constexpr std::size_t kLongestErrorLine = std::size_t{64} << 10;

}  // namespace

Printed::Printed(Surroundings::Writer write) : write_{std::move(write)} {
  io::check_system_call(fcntl(pipe_.read.get(), F_SETFL, O_NONBLOCK), "fcntl");
}

void Printed::start_forwarding() {
  pipe_.write = {};
  forwarder_ = io::spawn([this] {
    while (forward()) {
      io::yield();
      io::wait_ready(pipe_.read.get(), io::Interest::Read, io::kNoDeadline, finishing_.token());
    }
  });
}

// One read takes all that the pipe holds, so a host that never stops printing holds nobody up.
bool Printed::forward() {
  const std::lock_guard lock{forwarding_};
  if (!write_) return false;
  std::array<char, kBytesInAPipe> buffer;
  const ssize_t count = read(pipe_.read.get(), buffer.data(), buffer.size());
  if (count < 0) return errno == EAGAIN;
  if (count > 0) write_({buffer.data(), static_cast<std::size_t>(count)});
  return count > 0;
}

void Printed::finish() {
  finishing_.cancel();
  forwarder_ = {};
  forward();
  const std::lock_guard lock{forwarding_};
  write_ = nullptr;
  pipe_ = {};
}

Process::Process(const Launch& launch, const Surroundings& surroundings, io::Descriptor socket,
                 std::function<void()> on_exit)
    : write_errors_{surroundings.errors},
      output_{surroundings.output},
      errors_{[this](std::string_view text) { write_error_lines(text); }} {
  const io::Descriptor input = io::memory_file_of(launch.standard_input);
  child_.emplace(
      io::Command{.program = launch.program,
                  .arguments = launch.arguments,
                  .environment = surroundings.environment,
                  .descriptors = {input.get(), output_.childs_end(), errors_.childs_end(), socket.get()}});
  output_.start_forwarding();
  errors_.start_forwarding();
  watcher_ = io::spawn([this, on_exit = std::move(on_exit)] {
    child_->wait();
    on_exit();
  });
}

io::Exit Process::end() {
  child_->wait(io::after(kTimeToExit));
  child_->kill();
  const io::Exit exit = child_->wait().value();
  watcher_.join();
  child_.reset();
  output_.finish();
  errors_.finish();
  if (!unfinished_line_.empty()) write_error_lines("\n");
  return exit;
}

// By whole lines, so that they split neither a secret nor a record of the log.
void Process::write_error_lines(std::string_view text) {
  unfinished_line_ += text;
  if (unfinished_line_.size() - (unfinished_line_.rfind('\n') + 1) > kLongestErrorLine)
    unfinished_line_ += '\n';
  const std::size_t whole = unfinished_line_.rfind('\n') + 1;
  if (whole == 0) return;
  write_errors_(redact_secrets(std::string_view{unfinished_line_}.substr(0, whole)));
  unfinished_line_.erase(0, whole);
}

}  // namespace ebb::kernel::hosts
