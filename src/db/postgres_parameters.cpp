#include "db/postgres_parameters.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "db/postgres.hpp"
#include "ebb/error.hpp"
#include "value/text.hpp"

namespace ebb::db {
namespace {

constexpr std::size_t kMaxParameters = 65'535;
constexpr std::size_t kMaxParameterBytes = (1U << 30U) - 1;

std::string parameter_text(const Value& value) {
  switch (value.type()) {
    case Value::Type::String:
      return std::string{value.as_string()};
    case Value::Type::Bytes:
      return "\\x" + encode_hex(value.as_bytes());
    case Value::Type::Double:
      if (std::isnan(value.as_double())) return "NaN";
      if (std::isinf(value.as_double())) return value.as_double() > 0 ? "Infinity" : "-Infinity";
      return format_double(value.as_double());
    case Value::Type::Timestamp:
      return format_timestamp(value.as_timestamp());
    case Value::Type::Duration:
      return format_duration(value.as_duration());
    case Value::Type::List:
      return array_literal(value.as_list());
    case Value::Type::Object:
      throw Error{"ERR_SQL_BINDING",
                  fmt::format("A {} cannot be a statement's parameter.", value.type_name())};
    default:
      return to_json(value);
  }
}

bool is_list_of_bytes(const Value& value) {
  if (!value.is_list()) return false;
  const auto bytes_or_null = [](const Value& item) { return item.is_bytes() || item.is_null(); };
  return std::ranges::any_of(value.as_list(), &Value::is_bytes) &&
         std::ranges::all_of(value.as_list(), bytes_or_null);
}

/// A bytea[] in the binary format, which is half the size of its text.
std::string binary_bytea_array(const List& items) {
  constexpr std::uint32_t kByteaOid = 17;
  std::string encoded;
  const auto append_int32 = [&](std::size_t number) {
    for (const unsigned shift : {24U, 16U, 8U, 0U}) encoded += static_cast<char>(number >> shift);
  };
  append_int32(1);  // dimensions
  append_int32(std::ranges::any_of(items, &Value::is_null) ? 1 : 0);
  append_int32(kByteaOid);
  append_int32(items.size());
  append_int32(1);  // the first index
  for (const Value& item : items) {
    append_int32(item.is_null() ? UINT32_MAX : item.as_bytes().size());
    if (!item.is_null()) encoded += item.as_bytes();
  }
  return encoded;
}

}  // namespace

std::string array_literal(const List& items) {
  std::string literal = "{";
  for (const Value& item : items) {
    if (literal.size() > 1) literal += ',';
    if (item.is_null()) {
      literal += "NULL";
    } else if (item.is_list()) {
      literal += array_literal(item.as_list());
    } else {
      literal += '"';
      for (const char character : parameter_text(item)) {
        if (character == '"' || character == '\\') literal += '\\';
        literal += character;
      }
      literal += '"';
    }
  }
  literal += '}';
  return literal;
}

PgParameters::PgParameters(const List& values) {
  if (values.size() > kMaxParameters) {
    throw Error{
        "ERR_SQL_BINDING",
        fmt::format("PostgreSQL takes at most {} parameters. Bind a list as one array.", kMaxParameters)};
  }
  encoded_.reserve(values.size());  // so that no string moves
  for (const Value& value : values) {
    if (value.is_null()) {
      add(nullptr, 0, false);
    } else if (value.is_bytes()) {
      add(value.as_bytes().data(), value.as_bytes().size(), true);
    } else if (is_list_of_bytes(value)) {
      const std::string& array = encoded_.emplace_back(binary_bytea_array(value.as_list()));
      add(array.data(), array.size(), true);
    } else {
      const std::string& text = encoded_.emplace_back(parameter_text(value));
      if (text.find('\0') != std::string::npos) {
        throw Error{"ERR_SQL_BINDING",
                    fmt::format("Parameter {} holds a NUL character, which PostgreSQL's text "
                                "cannot. Store it as bytes.",
                                count() + 1)};
      }
      add(text.c_str(), text.size(), false);
    }
  }
}

void PgParameters::add(const char* data, std::size_t length, bool binary) {
  if (length > kMaxParameterBytes) {
    throw Error{"ERR_SQL_BINDING",
                fmt::format("Parameter {} is past PostgreSQL's limit of 1 GiB.", count() + 1)};
  }
  data_.push_back(data);
  lengths_.push_back(static_cast<int>(length));
  formats_.push_back(binary ? 1 : 0);
}

}  // namespace ebb::db
