// A host's process, and the way of what it prints to the application's own streams.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "io/child.hpp"
#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "kernel/hosts/launch.hpp"

namespace ebb::kernel::hosts {

/// What an application lends to its hosts.
struct Surroundings {
  using Writer = std::function<void(std::string_view text)>;

  const io::Environment& environment;
  Writer output;
  Writer errors;
};

/// One of a child's standard streams.
class Printed {
 public:
  explicit Printed(Surroundings::Writer write);

  int childs_end() const { return pipe_.write.get(); }
  /// Call it once the child has its end.
  void start_forwarding();
  /// Hands on what has been printed so far. False if no more can come.
  bool forward();
  void finish();

 private:
  io::Pipe pipe_ = io::make_pipe();
  io::Mutex forwarding_;
  Surroundings::Writer write_;
  CancellationSource finishing_;
  io::Task forwarder_;
};

/// Made and ended on a fiber.
class Process {
 public:
  /// `socket` becomes the host's descriptor 3. `on_exit` must not wait.
  Process(const Launch& launch, const Surroundings& surroundings, io::Descriptor socket,
          std::function<void()> on_exit);

  /// Any thread may call it, at any time. What the host has printed then comes before what the caller prints.
  void forward_output() { output_.forward(); }
  void kill() { child_->kill(); }
  /// Gives it a moment to exit, kills its group, and hands on the last that it printed. Call it once.
  io::Exit end();

 private:
  void write_error_lines(std::string_view text);

  Surroundings::Writer write_errors_;
  std::string unfinished_line_;
  Printed output_;
  Printed errors_;
  std::optional<io::Child> child_;
  io::Task watcher_;
};

}  // namespace ebb::kernel::hosts
