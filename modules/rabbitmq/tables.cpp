#include "modules/rabbitmq/tables.hpp"

#include <cmath>
#include <span>

#include <fmt/format.h>

#include "modules/queue/connection.hpp"
#include "value/text.hpp"

namespace ebb::modules::rabbitmq {
namespace {

constexpr int kDeepestHeader = 32;
/// The end of the year 9999, after which CEL has no timestamps.
constexpr std::uint64_t kLastSecond = 253'402'300'799;

void require_depth(int depth) {
  if (depth > kDeepestHeader)
    throw Error{queue::kMessageInvalid,
                fmt::format("The headers nest deeper than {} levels.", kDeepestHeader)};
}

Value read_field(const amqp_field_value_t& field, int depth);

Map read_table(const amqp_table_t& table, int depth) {
  Map map;
  for (const amqp_table_entry_t& entry : std::span(table.entries, table.num_entries))
    map.set(repair_utf8(view_of(entry.key)), read_field(entry.value, depth + 1));
  return map;
}

List read_array(const amqp_array_t& array, int depth) {
  List list;
  for (const amqp_field_value_t& item : std::span(array.entries, array.num_entries))
    list.push_back(read_field(item, depth + 1));
  return list;
}

Value read_field(const amqp_field_value_t& field, int depth) {
  require_depth(depth);
  const auto& value = field.value;
  switch (field.kind) {
    case AMQP_FIELD_KIND_BOOLEAN:
      return value.boolean != 0;
    case AMQP_FIELD_KIND_I8:
      return value.i8;
    case AMQP_FIELD_KIND_U8:
      return value.u8;
    case AMQP_FIELD_KIND_I16:
      return value.i16;
    case AMQP_FIELD_KIND_U16:
      return value.u16;
    case AMQP_FIELD_KIND_I32:
      return value.i32;
    case AMQP_FIELD_KIND_U32:
      return value.u32;
    case AMQP_FIELD_KIND_I64:
      return value.i64;
    case AMQP_FIELD_KIND_U64:
      return value.u64;
    case AMQP_FIELD_KIND_F32:
      return double{value.f32};
    case AMQP_FIELD_KIND_F64:
      return value.f64;
    case AMQP_FIELD_KIND_DECIMAL:
      return static_cast<std::int32_t>(value.decimal.value) / std::pow(10.0, value.decimal.decimals);
    case AMQP_FIELD_KIND_TIMESTAMP:
      return value.u64 > kLastSecond ? Value{value.u64} : Timestamp{static_cast<std::int64_t>(value.u64)};
    case AMQP_FIELD_KIND_UTF8:
      return is_utf8(view_of(value.bytes)) ? view_of(value.bytes) : Value::bytes(view_of(value.bytes));
    case AMQP_FIELD_KIND_BYTES:
      return Value::bytes(view_of(value.bytes));
    case AMQP_FIELD_KIND_ARRAY:
      return read_array(value.array, depth);
    case AMQP_FIELD_KIND_TABLE:
      return read_table(value.table, depth);
    default:
      return nullptr;
  }
}

amqp_field_value_t write_field(const Value& value, Pool& pool, int depth);

amqp_table_t write_table(const Map& map, Pool& pool, int depth) {
  amqp_table_t table{0, pool.allocate<amqp_table_entry_t>(map.size())};
  for (const auto& [name, value] : map) {
    if (!name.is_string() || name.as_string().size() > UINT8_MAX)
      throw Error{queue::kMessageInvalid, "The name of a header must be text of at most 255 bytes."};
    table.entries[table.num_entries++] = {bytes_of(name.as_string()), write_field(value, pool, depth + 1)};
  }
  return table;
}

amqp_array_t write_array(const List& list, Pool& pool, int depth) {
  amqp_array_t array{0, pool.allocate<amqp_field_value_t>(list.size())};
  for (const Value& item : list) array.entries[array.num_entries++] = write_field(item, pool, depth + 1);
  return array;
}

amqp_field_value_t write_field(const Value& value, Pool& pool, int depth) {
  require_depth(depth);
  if (value.is_null()) return {AMQP_FIELD_KIND_VOID, {}};
  if (value.is_bool()) return {AMQP_FIELD_KIND_BOOLEAN, {.boolean = value.as_bool()}};
  if (value.is_int() || (value.is_uint() && value.as_uint() <= INT64_MAX))
    return {AMQP_FIELD_KIND_I64, {.i64 = value.as_int()}};
  if (value.is_double() && std::isfinite(value.as_double()))
    return {AMQP_FIELD_KIND_F64, {.f64 = value.as_double()}};
  if (value.is_timestamp() && value.as_timestamp().seconds >= 0)
    return {AMQP_FIELD_KIND_TIMESTAMP, {.i64 = value.as_timestamp().seconds}};
  if (value.is_string()) return {AMQP_FIELD_KIND_UTF8, {.bytes = bytes_of(value.as_string())}};
  if (value.is_bytes()) return {AMQP_FIELD_KIND_BYTES, {.bytes = bytes_of(value.as_bytes())}};
  if (value.is_list()) return {AMQP_FIELD_KIND_ARRAY, {.array = write_array(value.as_list(), pool, depth)}};
  if (value.is_map()) return {AMQP_FIELD_KIND_TABLE, {.table = write_table(value.as_map(), pool, depth)}};
  throw Error{queue::kMessageInvalid,
              fmt::format("A header cannot hold this {}; send it as text.", value.type_name())};
}

}  // namespace

Map to_map(const amqp_table_t& table) { return read_table(table, 0); }

amqp_table_t to_table(const Map& map, Pool& pool) { return write_table(map, pool, 0); }

}  // namespace ebb::modules::rabbitmq
