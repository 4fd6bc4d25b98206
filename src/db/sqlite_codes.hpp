// The names of SQLite's result codes, which its library does not export.
#pragma once

#include <string_view>

namespace ebb::db {

/// "SQLITE_CONSTRAINT_UNIQUE". An extended code that callers have no use for gets its primary code's name.
std::string_view sqlite_code_name(int result_code);

}  // namespace ebb::db
