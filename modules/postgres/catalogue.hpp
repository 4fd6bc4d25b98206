// What PostgreSQL's catalogue says of a table. `table` is its quoted and qualified name.
#pragma once

#include <optional>

#include "modules/sql/schema/engine.hpp"

namespace ebb::modules::postgres {

std::optional<sql::Table> read_table(sql::Transaction& transaction, const std::string& table);
std::vector<std::string> read_referencing_tables(sql::Transaction& transaction, const std::string& table);
/// The UNIQUE constraints on this column alone.
std::vector<std::string> read_unique_constraints(sql::Transaction& transaction, const std::string& table,
                                                 const std::string& column);

}  // namespace ebb::modules::postgres
