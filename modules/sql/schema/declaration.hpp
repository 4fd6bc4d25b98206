// What a release declared, in the form that the history stores. The form is Telo's, so that either runtime
// can follow the other on one database.
#pragma once

#include <string>
#include <vector>

#include "modules/sql/schema/table.hpp"

namespace ebb::modules::sql {

/// A table, or a part of one.
struct ObjectId {
  /// "table", "column", "index" or "foreignKey".
  std::string kind;
  std::string table;
  /// Empty for a table.
  std::string name{};

  /// `entry` is one of a Declaration.
  static ObjectId of(const Map::Entry& entry);
  /// `column:users.email`
  std::string key() const;
  /// `column users.email`
  std::string describe() const;
};

/// For each object's key, its definition as JSON with sorted members. In the order declared.
using Declaration = Map;

Declaration declare(const std::vector<Table>& tables);
std::string define(const Column& column);
std::string define(const Index& index);

std::string digest_of(const Declaration& declaration);

}  // namespace ebb::modules::sql
