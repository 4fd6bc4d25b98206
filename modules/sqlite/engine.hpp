// SQLite's part in changing a schema.
#pragma once

#include <memory>

#include "modules/sql/schema/engine.hpp"

namespace ebb::modules::sqlite {

std::unique_ptr<const sql::Engine> make_engine();
/// A sql::TableController::ColumnCheck.
std::string check_column(const sql::Column& column);

}  // namespace ebb::modules::sqlite
