#include "modules/durable-local/records.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "ebb/log.hpp"
#include "kernel/sql_template.hpp"
#include "value/encoding.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

/// The key that marks a stored `!sql`. Neither JSON nor CEL can make a key of bytes, so no input can pose as
/// one.
Value sql_mark() { return Value::bytes("sql"); }

/// `value` with `change` applied to each member, from the top down, until it gives something.
template <class Change>
Value rewrite(const Value& value, const Change& change, int depth = 0) {
  if (std::optional<Value> changed = change(value)) return *std::move(changed);
  if (depth > kMaxEncodedDepth) return value;
  if (value.is_list()) {
    List items;
    for (const Value& item : value.as_list()) items.push_back(rewrite(item, change, depth + 1));
    return items;
  }
  if (!value.is_map()) return value;
  Map members;
  for (const auto& [key, member] : value.as_map()) members.set(key, rewrite(member, change, depth + 1));
  return members;
}

std::optional<Value> sql_to_data(const Value& value) {
  const auto* statement = value.object_if<kernel::SqlTemplate>();
  if (!statement) return std::nullopt;
  List texts;
  for (const std::string& text : *statement->texts) texts.push_back(text);
  return Map{{sql_mark(), texts}, {"values", statement->values}};
}

std::optional<Value> data_to_sql(const Value& value) {
  const Value* stored = value.is_map() ? value.as_map().find_key(sql_mark()) : nullptr;
  if (!stored) return std::nullopt;
  std::vector<std::string> texts;
  for (const Value& text : stored->as_list()) texts.emplace_back(text.as_string());
  auto statement = std::make_shared<kernel::SqlTemplate>();
  statement->texts = std::make_shared<const std::vector<std::string>>(std::move(texts));
  statement->values = value["values"].as_list();
  return Value::object(std::move(statement));
}

}  // namespace

Value stow(const Value& value, std::string_view path) {
  try {
    return Value::bytes(encode_value(rewrite(value, sql_to_data), kMaxEntryBytes));
  } catch (const Error& error) {
    throw Error{
        "ERR_DURABLE_UNJOURNALABLE_VALUE",
        fmt::format("the value at {} cannot be recorded: {}. Collect a stream inside the step that makes it, "
                    "and keep large data outside the run",
                    path, error.message()),
        {.data = Map{{"path", path}}}};
  }
}

Value unstow(const Value& bytes) {
  try {
    return bytes.is_null() ? Value{} : rewrite(decode_value(bytes.as_bytes()), data_to_sql);
  } catch (const Error& error) {
    throw Error{"ERR_DURABLE_JOURNAL_CORRUPT",
                fmt::format("the journal holds a damaged record: {}", error.message())};
  }
}

Value store_error(const Error& error) {
  const auto without_live_values = [](const Value& value) {
    return value.is_object() ? std::optional{Value{}} : std::nullopt;
  };
  Map stored{{"code", error.code()}, {"message", redact_secrets(error.message())}};
  if (!error.data().is_null()) stored.set("data", rewrite(error.data(), without_live_values));
  if (error.in_doubt()) stored.set("inDoubt", true);
  if (error.cause()) stored.set("cause", store_error(Error::from(error.cause())));
  return stored;
}

Error restore_error(const Value& stored) {
  const Value& cause = stored["cause"];
  return {to_text(stored["code"]),
          to_text(stored["message"]),
          {.data = stored["data"],
           .cause = cause.is_null() ? nullptr : std::make_exception_ptr(restore_error(cause)),
           .in_doubt = stored["inDoubt"] == true}};
}

std::string require_id(const Value& id, std::string_view code, std::string_view what) {
  const std::string_view text = id.is_string() ? id.as_string() : std::string_view{};
  if (!text.empty() && text.size() <= kMaxIdBytes && text.find('\0') == std::string_view::npos &&
      is_utf8(text)) {
    return std::string{text};
  }
  throw Error{std::string{code},
              fmt::format("{} must be text of 1 to {} bytes, without NUL", what, kMaxIdBytes)};
}

}  // namespace ebb::modules::durable_local
