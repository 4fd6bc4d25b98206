// Opening a libpq connection, and asking the server to stop what one is doing. Both block inside libpq, so
// both use another thread.
#pragma once

#include <string>

#include "db/libpq.hpp"
#include "db/postgres.hpp"

namespace ebb::db {

/// A connection in non-blocking mode. Throws as PgConnection's constructor does.
PqOwned<PGconn> connect_to_postgres(const PgUrl& url, const PgCall& call);

/// Sends a cancel request, and waits only briefly for it to arrive.
void request_cancel(PGconn* connection);

/// libpq's latest message for the connection, on one line.
std::string last_failure(const PGconn* connection);

}  // namespace ebb::db
