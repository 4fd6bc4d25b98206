// The four statements on one table. Every value is bound and every name is quoted.
#pragma once

#include <string>
#include <string_view>

#include "modules/sql/statement.hpp"

namespace ebb::modules::sql_repository {

/// The SQL for a field that names a table as a statement would: `orders`, `shop.orders` or `"Order Lines"`.
/// Throws ERR_INVALID_VALUE for any other text.
std::string table_named_by(const Config& field, sql::Dialect dialect);

/// Calls join the transaction that is open on the connection, if any. A row matches `filters` if it is equal
/// to each of them, so any row matches none. A member that is no column is ERR_INVALID_INPUT.
class TableRows {
 public:
  /// `table` is SQL. `columns` has the exact name of each column, under the name that callers know it by. If
  /// it is empty, they may name any column as a statement would.
  TableRows(sql::Connection& connection, std::string table, Map columns);

  List select(const Map& filters) const;
  // These return how many rows they changed.
  std::int64_t insert(const Map& data) const;
  /// `data` must not be empty.
  std::int64_t update(const Map& data, const Map& filters) const;
  std::int64_t remove(const Map& filters) const;

 private:
  std::string column(const Value& name) const;
  std::string where(const Map& filters, sql::Bindings& bound) const;

  sql::Connection& connection_;
  std::string table_;
  Map columns_;
  std::string select_from_;
};

}  // namespace ebb::modules::sql_repository
