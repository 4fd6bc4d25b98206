#include "io/child.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ebb/error.hpp"
#include "io/fiber.hpp"

namespace ebb::io {
namespace {

Error spawn_failure(const Command& command, const std::string& problem) {
  const std::string place = command.directory.empty() ? "" : " in '" + command.directory + "'";
  return {"ERR_SPAWN_FAILED", "Cannot start '" + command.program + "'" + place + ": " + problem};
}

/// The system would cut such text short, and so run something else.
void refuse_unpassable_text(const Command& command) {
  const auto has_nul = [](const std::string& text) { return text.find('\0') != std::string::npos; };
  if (has_nul(command.program) || has_nul(command.name) || has_nul(command.directory) ||
      std::ranges::any_of(command.arguments, has_nul)) {
    throw spawn_failure(command, "a path or an argument holds a NUL character");
  }
  for (const auto& [name, value] : command.environment) {
    if (name.find('=') != std::string::npos || has_nul(name) || has_nul(value)) {
      throw spawn_failure(command, "an environment variable holds a NUL character, or has '=' in its name");
    }
  }
}

/// Strings as execve() takes them.
class StringArray {
 public:
  explicit StringArray(std::vector<std::string> strings) : strings_{std::move(strings)} {
    for (std::string& text : strings_) pointers_.push_back(text.data());
    pointers_.push_back(nullptr);
  }
  StringArray(const StringArray&) = delete;
  StringArray& operator=(const StringArray&) = delete;

  char* const* get() const { return pointers_.data(); }

 private:
  std::vector<std::string> strings_;
  std::vector<char*> pointers_;
};

StringArray arguments_of(const Command& command) {
  std::vector<std::string> all{command.name.empty() ? command.program : command.name};
  all.insert(all.end(), command.arguments.begin(), command.arguments.end());
  return StringArray{std::move(all)};
}

StringArray environment_of(const Command& command) {
  std::vector<std::string> all;
  all.reserve(command.environment.size());
  for (const auto& [name, value] : command.environment) all.emplace_back(name).append("=").append(value);
  return StringArray{std::move(all)};
}

/// Copies of the child's descriptors and then of `report`, numbered so high that placing one overwrites none.
std::vector<Descriptor> staged_descriptors(const Command& command, const Descriptor& report) {
  std::vector<int> wanted = command.descriptors;
  wanted.resize(std::max<std::size_t>(wanted.size(), STDERR_FILENO + 1), -1);
  wanted.push_back(report.get());
  const Descriptor null{check_system_call(open("/dev/null", O_RDWR | O_CLOEXEC), "open")};
  std::vector<Descriptor> staged;
  staged.reserve(wanted.size());
  for (const int fd : wanted) {
    const int copy = fcntl(fd < 0 ? null.get() : fd, F_DUPFD_CLOEXEC, static_cast<int>(wanted.size()));
    staged.emplace_back(check_system_call(copy, "fcntl"));
  }
  return staged;
}

/// All that the child needs, made beforehand: until it execs it shares our memory, and may only call the
/// system.
struct Launch {
  const Command& command;
  const Pipe& lifeline;
  StringArray arguments;
  StringArray environment;
  /// The last is not the program's: errno is written to it if the launch fails.
  std::vector<Descriptor> descriptors;
};

[[noreturn]] void report_errno_and_exit(int report) {
  const int error = errno;
  _exit(write(report, &error, sizeof error) < 0 ? 126 : 127);
}

bool kill_own_group_on_hangup(const Descriptor& end) {
  return fcntl(end.get(), F_SETOWN, -getpid()) == 0 && fcntl(end.get(), F_SETSIG, SIGKILL) == 0 &&
         fcntl(end.get(), F_SETFL, O_ASYNC) == 0;
}

void restore_default_signals() {
  struct sigaction by_default{};
  by_default.sa_handler = SIG_DFL;
  for (int number = 1; number < NSIG; ++number) sigaction(number, &by_default, nullptr);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

/// The child arms the lifeline itself, while it still holds both ends. So our death at no moment goes unseen.
[[noreturn]] void become_program(const Launch& launch) {
  const int staged_report = launch.descriptors.back().get();
  const int report = static_cast<int>(launch.descriptors.size()) - 1;
  if (setsid() < 0 || !kill_own_group_on_hangup(launch.lifeline.read) ||
      !kill_own_group_on_hangup(launch.lifeline.write)) {
    report_errno_and_exit(staged_report);
  }
  for (int fd = 0; fd <= report; ++fd) {
    const int flags = fd == report ? O_CLOEXEC : 0;
    if (dup3(launch.descriptors[fd].get(), fd, flags) < 0) report_errno_and_exit(staged_report);
  }
  closefrom(report + 1);
  const std::string& directory = launch.command.directory;
  if (!directory.empty() && chdir(directory.c_str()) < 0) report_errno_and_exit(report);
  restore_default_signals();
  execve(launch.command.program.c_str(), launch.arguments.get(), launch.environment.get());
  report_errno_and_exit(report);
}

/// vfork() copies no page tables. Signals are blocked meanwhile, lest a handler of ours run in the child.
[[gnu::noinline]] int fork_and_exec(const Launch& launch) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  // NOLINTNEXTLINE(bugprone-unsafe-functions): posix_spawn() cannot arm the lifeline before the program runs
  const int pid = vfork();
  if (pid == 0) become_program(launch);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return check_system_call(pid, "vfork");
}

/// Whoever started us may have left SIGCHLD ignored, and the kernel then discards every child's status.
void keep_exit_statuses() {
  struct sigaction current{};
  sigaction(SIGCHLD, nullptr, &current);
  if (current.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);
}

bool is_executable_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::string Exit::describe() const {
  return signal == 0 ? "exited with " + std::to_string(code) : "was killed by " + signal_name();
}

std::string Exit::signal_name() const {
  const char* name = sigabbrev_np(signal);
  return name ? "SIG" + std::string{name} : "signal " + std::to_string(signal);
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  check_system_call(pipe2(ends.data(), O_CLOEXEC), "pipe2");
  return {Descriptor{ends[0]}, Descriptor{ends[1]}};
}

SocketPair make_socket_pair() {
  std::array<int, 2> ends{};
  check_system_call(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  return {Descriptor{ends[0]}, Descriptor{ends[1]}};
}

Descriptor memory_file_of(std::string_view text) {
  Descriptor file{check_system_call(memfd_create("stdin", MFD_CLOEXEC), "memfd_create")};
  while (!text.empty()) {
    const ssize_t count = write(file.get(), text.data(), text.size());
    text.remove_prefix(check_system_call(static_cast<int>(count), "write a command's input"));
  }
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

Child::Child(const Command& command) {
  refuse_unpassable_text(command);
  try {
    run_blocking([&] { start(command); });
  } catch (const std::system_error& error) {
    const char* name = strerrorname_np(error.code().value());
    throw spawn_failure(command, error.code().message() + " (" + (name ? name : "unknown errno") + ")");
  }
}

void Child::start(const Command& command) {
  keep_exit_statuses();
  lifeline_ = make_pipe();
  Pipe report = make_pipe();
  pid_ = fork_and_exec({command, lifeline_, arguments_of(command), environment_of(command),
                        staged_descriptors(command, report.write)});
  report.write = {};
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(report.read.get(), &error, sizeof error)) == 0) {
    exited_ = Descriptor{static_cast<int>(syscall(SYS_pidfd_open, pid_, 0))};
    if (exited_) return;
  }
  if (error == 0) error = errno;
  kill_and_reap();
  throw std::system_error{error, std::generic_category()};
}

Child::~Child() {
  kill();
  try {
    wait();
  } catch (const std::system_error&) {
    // ignored: the reaping below then does the waiting
  }
  kill_and_reap();
}

void Child::kill_and_reap() noexcept {
  kill();
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

void Child::kill(int signal) { ::kill(-pid_, signal); }

std::optional<Exit> Child::wait(Deadline deadline, const CancellationToken& cancellation) {
  do {
    // It is left unreaped, so that no other group can get its number while kill() may be called.
    siginfo_t info{};
    check_system_call(waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT), "waitid");
    if (info.si_pid == 0) continue;
    return info.si_code == CLD_EXITED ? Exit{.code = info.si_status} : Exit{.signal = info.si_status};
  } while (wait_ready(exited_.get(), Interest::Read, deadline, cancellation));
  return std::nullopt;
}

std::optional<std::string> find_program(std::string_view name, std::string_view search_path) {
  if (name.find('/') != std::string_view::npos) {
    return is_executable_file(std::string{name}) ? std::optional<std::string>{name} : std::nullopt;
  }
  while (!search_path.empty()) {
    const std::string_view folder = search_path.substr(0, search_path.find(':'));
    search_path.remove_prefix(std::min(folder.size() + 1, search_path.size()));
    std::string candidate = std::filesystem::path{folder.empty() ? "." : folder} / name;
    if (is_executable_file(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace ebb::io
