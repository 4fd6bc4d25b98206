#include "ledger/stores/open.hpp"

#include "db/postgres_url.hpp"
#include "ebb/error.hpp"
#include "ledger/stores/memory_store.hpp"

namespace ebb {

std::shared_ptr<ledger::Store> sqlite_store(const std::string& path) {
  return ledger::open_sqlite_store(path);
}

std::shared_ptr<ledger::Store> postgres_store(const std::string& url) {
  return ledger::open_postgres_store(url);
}

bool ledger::names_a_file(const std::string& location) {
  return location != "memory" && !db::is_postgres_url(location);
}

std::shared_ptr<ledger::Store> ledger::open_store(const std::string& location, const OpenOptions& options) {
  if (names_a_file(location)) return open_sqlite_store(location, options);
  if (db::is_postgres_url(location)) return open_postgres_store(location, options);
  if (options.create) return make_memory_store(options.environment);
  throw Error{
      kStoreMissing,
      "The ledger 'memory' exists only inside the process that uses it. Name a file or a postgres:// URL."};
}

}  // namespace ebb
