// The application's journals: the resource `keeper` of this module.
#pragma once

#include <list>
#include <mutex>
#include <vector>

#include "kernel/host.hpp"
#include "modules/durable-local/journal_resource.hpp"

namespace ebb::modules::durable_local {

class Keeper final : public Controller {
 public:
  /// For a journal, whose kind another module defines.
  static Keeper& of(ResourceContext& ctx) { return *of(kernel::Host::of(ctx)); }
  /// Null in an application that has no journal.
  static Keeper* of(kernel::Host& host);

  /// Until the inverse, the journal is one of the application's.
  Inverse add(JournalResource& journal);
  std::vector<JournalResource*> journals();

  /// Starts each journal. It does not keep the application running.
  Chain run(ResourceContext& ctx) override;

 private:
  std::mutex mutex_;
  std::list<JournalResource*> journals_;
};

}  // namespace ebb::modules::durable_local
