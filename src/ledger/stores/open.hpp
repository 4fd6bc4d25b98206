// Opening a store by what `--ledger` names.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "ledger/environment.hpp"
#include "ledger/stores/store.hpp"

namespace ebb::ledger {

/// There is no ledger at the location, and none was to be created.
inline constexpr const char* kStoreMissing = "EFFECT_STORE_MISSING";
/// The location holds something other than a ledger, a ledger of a newer format, or one of an older format
/// that older processes still use. It was left as it is.
inline constexpr const char* kStoreFormat = "EFFECT_STORE_FORMAT";

struct OpenOptions {
  /// Whether to set up a ledger where there is none.
  bool create = true;
  /// Whether to upgrade a ledger of an older format now. Otherwise it is read as it is until the first
  /// change.
  bool upgrade = create;
  /// The clock of SQLite and of memory. PostgreSQL has its own.
  std::shared_ptr<Environment> environment = system_environment();
  /// How long to wait for a server that refuses connections or is starting up, and for older processes to go.
  Millis patience = std::chrono::seconds{15};
};

/// False for a postgres:// URL and for `memory`.
bool names_a_file(const std::string& location);

/// `location` is a file's path, a postgres:// URL or `memory`. Throws one of the two codes above, or
/// kStoreUnavailable.
std::shared_ptr<Store> open_store(const std::string& location, const OpenOptions& options = {});

std::shared_ptr<Store> open_sqlite_store(const std::string& path, const OpenOptions& options = {});
std::shared_ptr<Store> open_postgres_store(const std::string& url, const OpenOptions& options = {});

}  // namespace ebb::ledger
