// Child processes whose end is certain.
#pragma once

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/cancellation.hpp"
#include "io/clock.hpp"
#include "io/descriptor.hpp"

namespace ebb::io {

using Environment = std::map<std::string, std::string, std::less<>>;

struct Command {
  /// A path, which is not searched for. A relative one starts at `directory`.
  std::string program;
  /// Without argv[0].
  std::vector<std::string> arguments;
  /// All of it: nothing is inherited.
  Environment environment;
  /// Empty for ours.
  std::string directory{};
  /// These become the child's 0, 1, 2, 3 and so on, and it inherits no other. -1 is /dev/null, and so is each
  /// of the first three that is left out.
  std::vector<int> descriptors{};
  /// Its argv[0], if that is not `program`.
  std::string name{};
};

struct Exit {
  int code = 0;
  /// Zero unless a signal killed it.
  int signal = 0;

  /// "exited with 3", "was killed by SIGKILL".
  std::string describe() const;
  /// "SIGKILL".
  std::string signal_name() const;
};

struct Pipe {
  Descriptor read;
  Descriptor write;
};

/// Both ends block, and are closed on exec.
Pipe make_pipe();

struct SocketPair {
  Descriptor ours;
  Descriptor childs;
};

/// As make_pipe(). Unlike a pipe's, a socket's write raises no SIGPIPE, and it can be shut down under its
/// reader.
SocketPair make_socket_pair();

/// For a child's standard input. Unlike with a pipe, no write of ours waits for the child or meets SIGPIPE.
Descriptor memory_file_of(std::string_view text);

/// Leads a session and a process group of its own, so no terminal's signals or job control reach it. It
/// starts with the default action for every signal, and none blocked. Nothing in its group outlives this
/// object, nor this process, however that ends.
class Child {
 public:
  /// Throws ERR_SPAWN_FAILED, which names the program and errno, but no argument or variable.
  explicit Child(const Command& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Kills the group, and waits for the child.
  ~Child();

  /// Signals the whole group. Any thread may call it, also after the exit.
  void kill(int signal = SIGKILL);
  /// Nothing if the deadline came first. Any number of fibers may call it, any number of times.
  std::optional<Exit> wait(Deadline deadline = kNoDeadline, const CancellationToken& cancellation = {});

 private:
  void start(const Command& command);
  void kill_and_reap() noexcept;

  /// When either end is closed, as our death does, the kernel kills the group.
  Pipe lifeline_;
  int pid_ = 0;
  /// Readable once the child has exited.
  Descriptor exited_;
};

/// The first executable file of that name in the folders of `search_path`, which is written as PATH is.
/// A name with a slash is only tested.
std::optional<std::string> find_program(std::string_view name, std::string_view search_path);

}  // namespace ebb::io
