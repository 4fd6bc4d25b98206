#include "modules/durable-local/keeper.hpp"

namespace ebb::modules::durable_local {

Keeper* Keeper::of(kernel::Host& host) {
  const Ref keeper = host.builtin_resource("durable-local", "keeper");
  return keeper ? &keeper.as<Keeper>() : nullptr;
}

Inverse Keeper::add(JournalResource& journal) {
  const std::lock_guard lock{mutex_};
  return [this, entry = journals_.insert(journals_.end(), &journal)] {
    const std::lock_guard removal{mutex_};
    journals_.erase(entry);
  };
}

std::vector<JournalResource*> Keeper::journals() {
  const std::lock_guard lock{mutex_};
  return {journals_.begin(), journals_.end()};
}

Chain Keeper::run(ResourceContext& ctx) {
  return ctx.effect("start the journals", [this](Steps& steps) {
    for (JournalResource* journal : journals()) steps.yield(journal->start());
  });
}

}  // namespace ebb::modules::durable_local
