#include "db/postgres.hpp"
#include "kernel/modules.hpp"
#include "modules/sql-repository/table_rows.hpp"
#include "modules/sql/schema/table.hpp"

namespace ebb::modules::sql_repository {
namespace {

TableRows rows_of(const Config& config) {
  auto& connection = config["connection"].ref().as<sql::Connection>();
  if (!config["table"].is_ref())
    return {connection, table_named_by(config["table"], connection.dialect()), {}};

  // The database may have more columns, such as those that wait under a tombstone.
  const auto& declared = config["table"].ref().as<sql::TableController>();
  Map columns;
  for (const sql::Column& column : declared.columns()) columns.set(column.name, column.name);
  return {connection, db::quote_identifier(declared.name()), columns};
}

/// As Sql.Command gives it.
Value changed(std::int64_t count) { return Map{{"rows", List{}}, {"rowCount", count}}; }

/// Its contract has made sure that a write has `data` and `filters`, and that neither is empty.
class Operation : public Controller {
 public:
  explicit Operation(ResourceContext& ctx) : table_{rows_of(ctx.config())} {}

 protected:
  TableRows table_;
};

class Read final : public Operation {
 public:
  using Operation::Operation;

  Value invoke(ResourceContext&, const Value& inputs) override {
    const List rows = table_.select(inputs["filters"].is_null() ? Map{} : inputs["filters"].as_map());
    return Map{{"rows", rows}, {"rowCount", rows.size()}};
  }
};

class Create final : public Operation {
 public:
  using Operation::Operation;

  Value invoke(ResourceContext&, const Value& inputs) override {
    return changed(table_.insert(inputs["data"].as_map()));
  }
};

class Update final : public Operation {
 public:
  using Operation::Operation;

  Value invoke(ResourceContext&, const Value& inputs) override {
    return changed(table_.update(inputs["data"].as_map(), inputs["filters"].as_map()));
  }
};

class Delete final : public Operation {
 public:
  using Operation::Operation;

  Value invoke(ResourceContext&, const Value& inputs) override {
    return changed(table_.remove(inputs["filters"].as_map()));
  }
};

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<Read>("sql-repository/Read");
  modules.add_controller<Create>("sql-repository/Create");
  modules.add_controller<Update>("sql-repository/Update");
  modules.add_controller<Delete>("sql-repository/Delete");
}

}  // namespace ebb::modules::sql_repository
