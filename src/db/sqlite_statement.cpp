#include <vector>

#include <fmt/format.h>
#include <sqlite3.h>

#include "db/sqlite.hpp"
#include "ebb/error.hpp"
#include "value/text.hpp"

namespace ebb::db {
namespace {

// SQLite binds a null pointer as NULL, and an empty view may hold one.
const char* never_null(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

void SqliteStatement::Finalize::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

void SqliteStatement::check_binding(int result_code) {
  if (result_code != SQLITE_OK) database_->fail(result_code);
}

void SqliteStatement::bind_null(int index) { check_binding(sqlite3_bind_null(statement_.get(), index + 1)); }

void SqliteStatement::bind_int(int index, std::int64_t number) {
  check_binding(sqlite3_bind_int64(statement_.get(), index + 1, number));
}

void SqliteStatement::bind_double(int index, double number) {
  check_binding(sqlite3_bind_double(statement_.get(), index + 1, number));
}

void SqliteStatement::bind_text(int index, std::string_view text) {
  check_binding(sqlite3_bind_text64(statement_.get(), index + 1, never_null(text), text.size(), SQLITE_STATIC,
                                    SQLITE_UTF8));
}

void SqliteStatement::bind_bytes(int index, std::string_view bytes) {
  check_binding(
      sqlite3_bind_blob64(statement_.get(), index + 1, never_null(bytes), bytes.size(), SQLITE_STATIC));
}

void SqliteStatement::bind(int index, const Value& value) {
  const auto bind_copy = [&](const std::string& text) {
    check_binding(sqlite3_bind_text64(statement_.get(), index + 1, text.data(), text.size(), SQLITE_TRANSIENT,
                                      SQLITE_UTF8));
  };
  switch (value.type()) {
    case Value::Type::Null:
      return bind_null(index);
    case Value::Type::Bool:
      return bind_int(index, value.as_bool() ? 1 : 0);
    case Value::Type::Uint:
      if (std::in_range<std::int64_t>(value.as_uint())) return bind_int(index, value.as_int());
      throw Error{"ERR_SQL_BINDING",
                  fmt::format("Parameter {} is too large for SQLite, whose integers have 64 "
                              "bits with a sign. Bind it as a string.",
                              index + 1)};
    case Value::Type::Int:
      return bind_int(index, value.as_int());
    case Value::Type::Double:
      return bind_double(index, value.as_double());
    case Value::Type::String:
      return bind_text(index, value.as_string());
    case Value::Type::Bytes:
      return bind_bytes(index, value.as_bytes());
    case Value::Type::Timestamp:
      return bind_copy(format_timestamp(value.as_timestamp()));
    case Value::Type::Duration:
      return bind_copy(format_duration(value.as_duration()));
    default:
      throw Error{
          "ERR_SQL_BINDING",
          fmt::format("Parameter {} is a {}, which SQLite cannot store. Bind json(...) of it instead.",
                      index + 1, value.type_name())};
  }
}

void SqliteStatement::bind_all(const List& values) {
  const int count = sqlite3_bind_parameter_count(statement_.get());
  if (std::cmp_not_equal(count, values.size())) {
    throw Error{
        "ERR_SQL_BINDING",
        fmt::format("The statement has {} parameter(s), but {} value(s) were given.", count, values.size())};
  }
  for (int index = 0; index < count; ++index) bind(index, values[index]);
}

bool SqliteStatement::step() {
  const bool commits_by_itself = !database_->in_transaction();
  const std::int64_t total_before = database_->total_changes();
  const int result_code = sqlite3_step(statement_.get());
  if (result_code == SQLITE_ROW) return true;
  reset();
  if (result_code == SQLITE_DONE) return false;
  // After a failed sync the commit record may be on the disk, where the next process to open it finds it.
  // And the conflict rule FAIL keeps the rows that came before the one at fault.
  const bool kept_rows = (result_code & 0xff) == SQLITE_CONSTRAINT &&
                         database_->total_changes() != total_before &&
                         sqlite3_changes64(database_->handle()) > 0;
  const bool may_have_committed =
      commits_by_itself && !is_read_only() && (result_code == SQLITE_IOERR_FSYNC || kept_rows);
  database_->fail(result_code, may_have_committed);
}

void SqliteStatement::reset() noexcept {
  sqlite3_clear_bindings(statement_.get());
  sqlite3_reset(statement_.get());
}

std::int64_t SqliteStatement::run(const List& parameters) {
  sqlite3* const handle = database_->handle();
  const std::int64_t total_before = sqlite3_total_changes64(handle);
  bind_all(parameters);
  while (step()) {
  }
  // sqlite3_changes64 still gives an earlier statement's count after one that is not a write.
  return sqlite3_total_changes64(handle) == total_before ? 0 : sqlite3_changes64(handle);
}

List SqliteStatement::query(const List& parameters) {
  bind_all(parameters);
  List rows;
  // Read after the first step, which prepares the statement again if the schema has changed.
  std::vector<Value> names;
  while (step()) {
    const int count = column_count();
    for (int column = static_cast<int>(names.size()); column < count; ++column) {
      names.emplace_back(sqlite3_column_name(statement_.get(), column));
    }
    Map row;
    row.reserve(names.size());
    for (int column = 0; column < count; ++column) row.set(names[column], value_at(column));
    rows.push_back(std::move(row));
  }
  return rows;
}

int SqliteStatement::column_count() const { return sqlite3_column_count(statement_.get()); }

bool SqliteStatement::is_null(int column) const {
  return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL;
}

std::int64_t SqliteStatement::int_at(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

double SqliteStatement::double_at(int column) const {
  return sqlite3_column_double(statement_.get(), column);
}

std::string_view SqliteStatement::text_at(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  return {text, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

std::string_view SqliteStatement::bytes_at(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Value SqliteStatement::value_at(int column) const {
  switch (sqlite3_column_type(statement_.get(), column)) {
    case SQLITE_INTEGER:
      return int_at(column);
    case SQLITE_FLOAT:
      return double_at(column);
    case SQLITE_TEXT:
      return text_at(column);
    case SQLITE_BLOB:
      return Value::bytes(bytes_at(column));
    default:
      return {};
  }
}

bool SqliteStatement::is_unfinished() const { return sqlite3_stmt_busy(statement_.get()) != 0; }

bool SqliteStatement::is_read_only() const { return sqlite3_stmt_readonly(statement_.get()) != 0; }

}  // namespace ebb::db
