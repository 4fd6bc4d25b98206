// A Selection's `where` and `having`, as SQL.
#pragma once

#include "modules/sql/statement.hpp"

namespace ebb::modules::sql {

/// The condition that all of `clauses` hold, with its values added to `bound`. Empty if every clause is
/// switched off, or `clauses` is null. Throws for a clause that is malformed.
std::string render_clauses(const Value& clauses, Bindings& bound);

}  // namespace ebb::modules::sql
