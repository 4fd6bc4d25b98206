#include "modules/sql/schema/declaration.hpp"

#include <array>
#include <map>

#include <fmt/format.h>
#include <openssl/sha.h>

#include "value/text.hpp"

namespace ebb::modules::sql {
namespace {

List list_of(const std::vector<std::string>& names) {
  List list;
  for (const std::string& name : names) list.push_back(name);
  return list;
}

void set_unless_empty(Map& map, const char* key, const std::string& text) {
  if (!text.empty()) map.set(key, text);
}

std::string define_foreign_key(const ForeignKey& key) {
  Map definition{{"columns", list_of(key.columns)}, {"name", key.name}};
  set_unless_empty(definition, "onDelete", key.on_delete);
  set_unless_empty(definition, "onUpdate", key.on_update);
  definition.set("references", Map{{"columns", list_of(key.target_columns)}, {"table", key.target_table}});
  return to_json(definition);
}

}  // namespace

ObjectId ObjectId::of(const Map::Entry& entry) {
  const std::string_view key = entry.key.as_string();
  const std::size_t colon = key.find(':');
  ObjectId id{std::string{key.substr(0, colon)}, std::string{key.substr(colon + 1)}};
  if (id.kind == "table") return id;
  // Either name may hold a dot, so the key alone does not say where the table's ends.
  id.name = to_text(parse_json(entry.value.as_string())["name"]);
  id.table = id.table.substr(0, id.table.size() - id.name.size() - 1);
  return id;
}

std::string ObjectId::key() const {
  return fmt::format("{}:{}{}{}", kind, table, name.empty() ? "" : ".", name);
}

std::string ObjectId::describe() const { return key().replace(kind.size(), 1, 1, ' '); }

std::string define(const Column& column) {
  Map parameters;
  if (column.type.length) parameters.set("length", *column.type.length);
  if (column.type.precision) parameters.set("precision", *column.type.precision);
  if (column.type.scale) parameters.set("scale", *column.type.scale);

  Map definition{{"array", column.type.is_array}};
  if (column.default_value) definition.set("default", *column.default_value);
  set_unless_empty(definition, "defaultExpression", column.default_expression);
  set_unless_empty(definition, "identity", column.identity);
  definition.set("name", column.name);
  definition.set("nullable", column.nullable);
  definition.set("params", parameters);
  definition.set("primaryKey", column.primary_key);
  set_unless_empty(definition, "renamedFrom", column.renamed_from);
  definition.set("type", column.type.name);
  definition.set("unique", column.unique);
  return to_json(definition);
}

std::string define(const Index& index) {
  Map options;
  set_unless_empty(options, "method", index.method);
  set_unless_empty(options, "where", index.where);
  return to_json(Map{{"columns", list_of(index.columns)},
                     {"name", index.name},
                     {"options", options},
                     {"unique", index.unique}});
}

Declaration declare(const std::vector<Table>& tables) {
  Declaration declaration;
  for (const Table& table : tables) {
    const auto add = [&](const char* kind, const std::string& name, const std::string& definition) {
      declaration.set(ObjectId{kind, table.name, name}.key(), definition);
    };
    add("table", "", to_json(Map{{"name", table.name}}));
    for (const Column& column : table.columns) add("column", column.name, define(column));
    for (const Index& index : table.indexes) add("index", index.name, define(index));
    for (const ForeignKey& key : table.foreign_keys) add("foreignKey", key.name, define_foreign_key(key));
  }
  return declaration;
}

std::string digest_of(const Declaration& declaration) {
  std::map<std::string_view, Value> sorted;
  for (const auto& [key, definition] : declaration) sorted.emplace(key.as_string(), definition);
  List pairs;
  for (const auto& [key, definition] : sorted) pairs.push_back(List{key, definition});
  const std::string text = to_json(pairs);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return encode_hex({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

}  // namespace ebb::modules::sql
