// A table, as a manifest declares it or as a database has it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ebb/controller.hpp"

namespace ebb::modules::sql {

struct ColumnType {
  /// As manifests spell it.
  std::string name;
  std::optional<std::int64_t> length{};
  std::optional<std::int64_t> precision{};
  std::optional<std::int64_t> scale{};
  bool is_array = false;

  bool operator==(const ColumnType&) const = default;
};

/// Empty text stands for a field that is not set, here and below.
struct Column {
  std::string name;
  ColumnType type;
  bool nullable = true;
  bool primary_key = false;
  bool unique = false;
  std::string identity{};
  std::optional<Value> default_value{};
  /// A database gives every default in this form.
  std::string default_expression{};
  std::string renamed_from{};

  bool has_default() const { return default_value || !default_expression.empty(); }
};

struct Index {
  std::string name;
  std::vector<std::string> columns;
  bool unique = false;
  std::string method{};
  std::string where{};
};

struct ForeignKey {
  std::string name;
  std::vector<std::string> columns;
  std::string target_table;
  std::vector<std::string> target_columns;
  std::string on_delete{};
  std::string on_update{};

  /// Whatever their names.
  bool constrains_like(const ForeignKey& other) const;
};

struct Table {
  std::string name;
  std::vector<Column> columns{};
  std::vector<Index> indexes{};
  std::vector<ForeignKey> foreign_keys{};
};

/// Null if there is none.
template <class Named>
const Named* find_named(const std::vector<Named>& all, std::string_view name) {
  for (const Named& candidate : all) {
    if (candidate.name == name) return &candidate;
  }
  return nullptr;
}

/// SQLite.Table and Postgres.Table.
class TableController final : public Controller {
 public:
  /// Says what the database cannot do with a column; empty if it can.
  using ColumnCheck = std::string (*)(const Column&);
  TableController(ResourceContext& ctx, ColumnCheck check);

  Map snapshot() const override { return {{"table", table_.name}}; }
  const std::string& name() const { return table_.name; }
  const std::vector<Column>& columns() const { return table_.columns; }
  /// Only once every table is initialised, since foreign keys may form a cycle.
  Table table() const;

 private:
  Table table_;
  std::vector<Ref> foreign_key_targets_;
};

}  // namespace ebb::modules::sql
