// What differs between databases when a schema changes. The common SQL is written here once.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "modules/sql/connection.hpp"
#include "modules/sql/schema/declaration.hpp"

namespace ebb::modules::sql {

/// The tables of one namespace. A change that is impossible or could lose data throws refusal().
class Engine {
 public:
  virtual ~Engine() = default;

  virtual std::string namespace_name() const = 0;
  virtual void create_namespace(Transaction& transaction) const = 0;
  /// The name of a table or an index, for SQL text.
  virtual std::string qualify(std::string_view name) const = 0;
  /// Nothing if there is no such table. Indexes come without their method and condition.
  virtual std::optional<Table> inspect(Transaction& transaction, const std::string& table) const = 0;
  /// The tables that have a foreign key to this one.
  virtual std::vector<std::string> tables_referencing(Transaction& transaction,
                                                      const std::string& table) const = 0;

  virtual std::string render_type(const ColumnType& type) const = 0;
  /// With its default and constraints.
  virtual std::string render_column(const Column& column) const = 0;
  /// True if every value of the first type is one of the second.
  virtual bool fits(const ColumnType& from, const ColumnType& to) const = 0;
  /// False where constraints exist only as part of CREATE TABLE, and foreign keys keep no name.
  virtual bool alters_constraints() const = 0;
  /// Makes `live` into `declared`. `edited` says that the declaration's default or identity has changed
  /// since the last start: the database rewrites a default's text, so `live` alone cannot show that.
  virtual void alter_column(Transaction& transaction, const std::string& table, const Column& live,
                            const Column& declared, bool edited) const = 0;
};

Error refusal(const ObjectId& object, std::string_view reason);

std::string quote_text(std::string_view text);
/// `"a", "b"`
std::string quote_names(const std::vector<std::string>& names);
/// The column's default as an SQL expression; empty if it has none.
std::string render_default(const Column& column, Dialect dialect);
/// What follows the type and the identity in a column's definition.
std::string render_constraints(const Column& column, Dialect dialect);

std::vector<std::string> names_in(const Value& list);

}  // namespace ebb::modules::sql
