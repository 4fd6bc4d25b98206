// What PostgreSQL answered, as values or as an error.
#pragma once

#include "db/libpq.hpp"
#include "db/postgres.hpp"
#include "ebb/error.hpp"

namespace ebb::db {

PgResult read_result(PGresult* result);
/// ERR_POSTGRES, for a result that is a failure.
Error read_error(const PGresult* result, const PgUrl& url);

}  // namespace ebb::db
