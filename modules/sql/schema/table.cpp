#include "modules/sql/schema/table.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace ebb::modules::sql {
namespace {

std::optional<std::int64_t> optional_integer(const Config& field) {
  return field ? std::optional{field.integer()} : std::nullopt;
}

std::vector<std::string> read_names(const Config& list) {
  std::vector<std::string> names;
  for (const Config& name : list.items()) names.push_back(name.text());
  return names;
}

// The checker's rules cover only fields without expressions, so the readers below check them again.

Column read_column(const Config& field, const Config& all_columns) {
  Column column{
      .name = field.key(),
      .type = {field["type"].text(), optional_integer(field["length"]), optional_integer(field["precision"]),
               optional_integer(field["scale"]), field["array"].flag()},
      .primary_key = field["primaryKey"].flag(),
      .unique = field["unique"].flag(),
      .identity = field["identity"].text(),
      .default_expression = field["defaultExpression"].text(),
      .renamed_from = field["renamedFrom"].text()};
  if (field["default"]) column.default_value = field["default"].value();

  const bool never_null = column.primary_key || !column.identity.empty();
  column.nullable = field["nullable"].flag(!never_null);
  if (never_null && column.nullable)
    throw field.invalid("is nullable, which a primary key or an identity cannot be");
  if (!column.renamed_from.empty() && all_columns[column.renamed_from]) {
    throw field.invalid("has a renamedFrom that names a column which the table still declares");
  }
  return column;
}

std::vector<std::string> read_own_columns(const Config& list, const Table& table) {
  std::vector<std::string> names = read_names(list);
  for (const std::string& name : names) {
    if (find_named(table.columns, name) == nullptr) {
      throw list.invalid(fmt::format("names the column '{}', which the table does not declare", name));
    }
  }
  return names;
}

}  // namespace

bool ForeignKey::constrains_like(const ForeignKey& other) const {
  const auto action = [](const std::string& declared) { return declared.empty() ? "no action" : declared; };
  return columns == other.columns && target_table == other.target_table &&
         target_columns == other.target_columns && action(on_delete) == action(other.on_delete) &&
         action(on_update) == action(other.on_update);
}

TableController::TableController(ResourceContext& ctx, ColumnCheck check)
    : table_{ctx.config()["table"].text()} {
  const Config& config = ctx.config();
  for (const Config& field : config["columns"].items()) {
    const std::string problem = check(table_.columns.emplace_back(read_column(field, config["columns"])));
    if (!problem.empty()) throw field.invalid(problem);
  }
  if (std::ranges::count_if(table_.columns, &Column::primary_key) > 1) {
    throw config["columns"].invalid("has more than one primaryKey");
  }
  for (const Config& field : config["indexes"].items()) {
    table_.indexes.push_back({field.key(), read_own_columns(field["columns"], table_), field["unique"].flag(),
                              field["method"].text(), field["where"].text()});
  }
  for (const Config& field : config["foreignKeys"].items()) {
    ForeignKey key{.name = field.key(),
                   .columns = read_own_columns(field["columns"], table_),
                   .target_table = {},
                   .target_columns = read_names(field["references"]["columns"]),
                   .on_delete = field["onDelete"].text(),
                   .on_update = field["onUpdate"].text()};
    if (key.columns.size() != key.target_columns.size()) {
      throw field.invalid("has a different number of columns than it references");
    }
    table_.foreign_keys.push_back(std::move(key));
    foreign_key_targets_.push_back(field["references"]["table"].ref());
  }
}

Table TableController::table() const {
  Table table = table_;
  for (std::size_t index = 0; index < foreign_key_targets_.size(); ++index) {
    table.foreign_keys[index].target_table = foreign_key_targets_[index].as<TableController>().table_.name;
  }
  return table;
}

}  // namespace ebb::modules::sql
