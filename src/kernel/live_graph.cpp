#include "kernel/live_graph.hpp"

#include <fmt/core.h>

#include "kernel/contract.hpp"
#include "kernel/live_module.hpp"

namespace ebb::kernel {
namespace {

/// Libraries that each import the next one twice would otherwise double at every level.
constexpr std::size_t kMaxModuleInstances = 10'000;

}  // namespace

LiveGraph::LiveGraph(Kernel& kernel, Roster& roster, LiveGraph* running)
    : kernel_{kernel}, roster_{roster}, running_{running} {}

LiveGraph::~LiveGraph() { clear(); }

void LiveGraph::clear() {
  for (auto& module : modules_) module.reset();
}

LiveModule& LiveGraph::add_module(const manifest::Module& module, const manifest::ModuleInputs& inputs,
                                  const Logger& log) {
  const std::lock_guard lock{modules_mutex_};
  if (LiveModule* shared = find_builtin_locked(module.builtin_name)) return *shared;
  if (modules_.size() >= kMaxModuleInstances) {
    throw Error{
        "ERR_TOO_MANY_IMPORTS",
        fmt::format("the imports make more than {} instances of libraries; import each from one place",
                    kMaxModuleInstances)};
  }
  LiveModule& added = *modules_.emplace_back(std::make_unique<LiveModule>(*this, module, inputs, log));
  if (module.is_builtin()) builtins_[module.builtin_name] = &added;
  return added;
}

LiveModule& LiveGraph::adopt(std::unique_ptr<LiveModule> module) {
  const std::lock_guard lock{modules_mutex_};
  return *modules_.emplace_back(std::move(module));
}

LiveModule* LiveGraph::find_builtin(std::string_view name) {
  const std::lock_guard lock{modules_mutex_};
  return find_builtin_locked(name);
}

LiveModule* LiveGraph::find_builtin_locked(std::string_view name) {
  if (const auto own = builtins_.find(name); own != builtins_.end()) return own->second;
  return running_ ? running_->find_builtin(name) : nullptr;
}

const Contract* LiveGraph::contract(const manifest::Contract* declared) {
  if (!declared) return nullptr;
  const std::lock_guard lock{contracts_mutex_};
  auto& compiled = contracts_[declared];
  if (!compiled) compiled = std::make_unique<Contract>(*declared);
  return compiled.get();
}

}  // namespace ebb::kernel
