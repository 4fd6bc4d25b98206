// The module instances of one graph, and what they share. Any thread may use it.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "ebb/log.hpp"
#include "manifest/environment.hpp"

namespace ebb::kernel {

class Contract;
class Kernel;
class LiveModule;
class Roster;

class LiveGraph {
 public:
  /// An excerpt's graph uses the built-in modules that `running` has.
  LiveGraph(Kernel& kernel, Roster& roster, LiveGraph* running = nullptr);
  ~LiveGraph();

  Kernel& kernel() const { return kernel_; }
  Roster& roster() const { return roster_; }

  /// A new instance of the module, unless it is built in and has one.
  LiveModule& add_module(const manifest::Module& module, const manifest::ModuleInputs& inputs,
                         const Logger& log);
  LiveModule& adopt(std::unique_ptr<LiveModule> module);
  /// Null if it has no instance.
  LiveModule* find_builtin(std::string_view name);
  /// Compiled once, however many resources share it. Null for null.
  const Contract* contract(const manifest::Contract* declared);
  /// Destroys the modules, each before those that it imports. The roster must have been unwound.
  void clear();

 private:
  LiveModule* find_builtin_locked(std::string_view name);

  Kernel& kernel_;
  Roster& roster_;
  LiveGraph* running_;

  std::mutex contracts_mutex_;
  std::unordered_map<const manifest::Contract*, std::unique_ptr<const Contract>> contracts_;

  std::mutex modules_mutex_;
  std::unordered_map<std::string_view, LiveModule*> builtins_;
  /// Each after its importer.
  std::vector<std::unique_ptr<LiveModule>> modules_;
};

}  // namespace ebb::kernel
