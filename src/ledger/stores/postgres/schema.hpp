// The ledger's tables and functions in PostgreSQL.
#pragma once

#include <string_view>

#include "db/postgres.hpp"

namespace ebb::ledger {

/// Sets what the functions rely on, whatever the server's defaults are. For each new connection.
extern const std::string_view kPostgresSessionSetup;

/// Checks the ledger's format, or sets one up if there is none and `create` allows. Any number of processes
/// may do so at once. Throws kStoreMissing or kStoreFormat before it has changed anything.
void prepare_postgres_schema(db::PgConnection& connection, std::string_view store, bool create,
                             const db::PgCall& call);

}  // namespace ebb::ledger
