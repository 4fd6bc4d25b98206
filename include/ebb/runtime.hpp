// Runs manifests inside your program, with Ebb's modules and your own controllers.
#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "ebb/controller.hpp"

namespace ebb {

namespace kernel {
class Modules;
}

/// A running application, as its host sees it.
class Application {
 public:
  /// A resource of the root module, or `Alias.name`. Throws ERR_RESOURCE_NOT_FOUND.
  virtual Ref resource(std::string_view name) = 0;

 protected:
  ~Application() = default;
};

struct RunOptions {
  using Writer = std::function<void(std::string_view text)>;

  /// Set over the process's environment and the manifest's .env files.
  std::map<std::string, std::string> environment{};
  /// Cancel it to shut down: stop accepting, finish the work in hand, unwind.
  CancellationToken stop{};
  /// How long the work in hand may take then.
  std::chrono::milliseconds grace = std::chrono::seconds{10};
  /// Derive a span for each dispatch, and log it.
  bool trace = false;
  /// Event loops. Zero stands for one per core.
  std::size_t loops = 0;
  /// Take the place of standard output and error. Called from any thread, one call at a time.
  Writer output{};
  Writer errors{};
  /// If false, the resources are initialised but nothing is started.
  bool start = true;
  /// For an operator's tool, which does not `start`: no journal is created or changed by being opened, and a
  /// run that is cancelled is left to the application's own processes.
  bool as_operator = false;
  /// Called once the targets have run. The application stays up at least until it returns.
  std::function<void(Application&)> on_ready{};
  /// Called if abandoned work still runs some seconds after all has unwound. That work uses the application's
  /// memory, so run() waits for it: a program that must not wait ends its process here. `failure` is what
  /// run() will throw, or null.
  std::function<void(const std::exception_ptr& failure)> on_abandoned{};
};

class Runtime {
 public:
  /// With the built-in modules.
  Runtime();
  ~Runtime();

  /// Add to it before run().
  Registry& registry();

  /// Checks the manifest or folder at `path`, runs it until nothing holds it up or `options.stop` is
  /// cancelled, and unwinds it. Throws ERR_MANIFEST_VALIDATION_FAILED with the diagnostics as its message,
  /// ERR_RESOURCE_INITIALIZATION_FAILED, what a target threw, or ERR_EFFECT_RECOVERY_FAILED.
  void run(const std::string& path, const RunOptions& options = {}) const;

 private:
  std::unique_ptr<kernel::Modules> modules_;
};

}  // namespace ebb
