// PostgreSQL's column types: how they are spelled, and which holds every value of which.
#pragma once

#include "modules/sql/schema/table.hpp"

namespace ebb::modules::postgres {

/// For SQL text. Two declarations of one type give the same text.
std::string format_type(const sql::ColumnType& type);
/// From the catalogue: the name of the type or of its elements, and the column's modifier.
sql::ColumnType catalogue_type(std::string_view name, std::int64_t modifier, bool is_array);
bool type_fits(const sql::ColumnType& from, const sql::ColumnType& to);

/// A sql::TableController::ColumnCheck.
std::string check_column(const sql::Column& column);

}  // namespace ebb::modules::postgres
