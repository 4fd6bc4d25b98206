// The journal's SQL, written once for SQLite and PostgreSQL.
#pragma once

#include <string>

namespace ebb::modules::durable_local {

/// What differs between the databases. Parameters are written $1, $2 and so on.
struct Dialect {
  /// Of the tables' names.
  std::string prefix;
  /// The database's clock, in epoch milliseconds.
  std::string now;
  std::string bytes_type;
  std::string table_options;
  /// Ends a SELECT whose rows are to be claimed.
  std::string skip_locked;
};

struct Statements {
  std::string schema;
  std::string admit;
  std::string find;
  std::string claim;
  std::string claim_due;
  std::string renew;
  std::string expire;
  std::string first_due;
  std::string entries;
  std::string owned;
  std::string append;
  std::string wait;
  std::string leave;
  std::string drop_waits;
  std::string abandon_waits;
  std::string awaiting;
  std::string wake;
  std::string note;
  std::string reopen;
  std::string cancel;
  std::string read_clock;
  std::string note_clock;
  std::string keep_dates;
};

Statements journal_statements(const Dialect& dialect);

}  // namespace ebb::modules::durable_local
