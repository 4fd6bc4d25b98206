#include "modules/postgres/types.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

namespace ebb::modules::postgres {
namespace {

using NamePair = std::pair<std::string_view, std::string_view>;

/// Where the catalogue's name differs from the manifest's.
constexpr NamePair kCatalogueNames[] = {
    {"bpchar", "char"}, {"bool", "boolean"}, {"int2", "smallint"},         {"int4", "integer"},
    {"int8", "bigint"}, {"float4", "real"},  {"float8", "doublePrecision"}};

/// Conversions that keep every value, between types that have no size.
constexpr NamePair kWidenings[] = {
    {"smallint", "integer"},         {"smallint", "bigint"},       {"smallint", "real"},
    {"smallint", "doublePrecision"}, {"integer", "bigint"},        {"integer", "doublePrecision"},
    {"real", "doublePrecision"},     {"citext", "text"},           {"date", "timestamp"},
    {"date", "timestamptz"},         {"timestamp", "timestamptz"}, {"json", "jsonb"}};

constexpr std::int64_t kUnlimited = INT32_MAX;

/// The most characters of a text type.
std::optional<std::int64_t> capacity(const sql::ColumnType& type) {
  if (type.name == "char") return type.length.value_or(1);
  if (type.name == "varchar" || type.name == "text") return type.length.value_or(kUnlimited);
  return std::nullopt;
}

struct Digits {
  std::int64_t whole;
  std::int64_t fraction;
};

/// The most digits of an exact number.
std::optional<Digits> digits(const sql::ColumnType& type) {
  if (type.name == "smallint") return Digits{5, 0};
  if (type.name == "integer") return Digits{10, 0};
  if (type.name == "bigint") return Digits{19, 0};
  if (type.name != "numeric") return std::nullopt;
  if (!type.precision) return Digits{kUnlimited, kUnlimited};
  return Digits{*type.precision - type.scale.value_or(0), type.scale.value_or(0)};
}

}  // namespace

std::string format_type(const sql::ColumnType& type) {
  std::string text = type.name == "doublePrecision" ? "double precision" : type.name;
  if (type.length || type.name == "char") text += fmt::format("({})", type.length.value_or(1));
  if (type.precision) text += fmt::format("({},{})", *type.precision, type.scale.value_or(0));
  return type.is_array ? text + "[]" : text;
}

sql::ColumnType catalogue_type(std::string_view name, std::int64_t modifier, bool is_array) {
  const auto* known = std::ranges::find(kCatalogueNames, name, &NamePair::first);
  sql::ColumnType type{.name = std::string{known == std::end(kCatalogueNames) ? name : known->second},
                       .is_array = is_array};
  // A modifier is the size plus 4. For a numeric, that size holds the precision in its upper 16 bits.
  const std::int64_t size = modifier - 4;
  if (size < 0) return type;
  if (type.name == "varchar" || type.name == "char") type.length = size;
  if (type.name == "numeric") {
    type.precision = size / 65'536;
    type.scale = size % 65'536;
  }
  return type;
}

bool type_fits(const sql::ColumnType& from, const sql::ColumnType& to) {
  if (from.is_array != to.is_array) return false;
  // Only a char may become one: it ignores the trailing spaces that other text keeps.
  if (capacity(from) && capacity(to))
    return capacity(from) <= capacity(to) && (to.name != "char" || from.name == "char");
  if (digits(from) && to.name == "numeric") {
    return digits(from)->whole <= digits(to)->whole && digits(from)->fraction <= digits(to)->fraction;
  }
  return from.name == to.name || std::ranges::count(kWidenings, NamePair{from.name, to.name}) > 0;
}

std::string check_column(const sql::Column& column) {
  const sql::ColumnType& type = column.type;
  if (type.length && type.name != "varchar" && type.name != "char")
    return "has a length, which only varchar and char take";
  if (type.precision && type.name != "numeric") return "has a precision, which only numeric takes";
  if (type.scale && !type.precision) return "has a scale without a precision";
  if (column.identity.empty()) return "";
  if (column.has_default()) return "has both an identity and a default";
  const bool is_integer = digits(type) && type.name != "numeric" && !type.is_array;
  return is_integer ? "" : "has an identity, which needs the type smallint, integer or bigint";
}

}  // namespace ebb::modules::postgres
