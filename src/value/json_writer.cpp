#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "value/text.hpp"

namespace ebb {
namespace {

class JsonWriter {
 public:
  /// What to do with an Object, which has no JSON form.
  enum class Objects { Refuse, Name };

  JsonWriter(std::string& out, int indent, Objects objects) : out_{out}, indent_{indent}, objects_{objects} {}

  void write(const Value& value) {
    switch (value.type()) {
      case Value::Type::Null:
        return put("null");
      case Value::Type::Bool:
        return put(value.as_bool() ? "true" : "false");
      case Value::Type::Int:
        return put(fmt::format_int{value.as_int()}.c_str());
      case Value::Type::Uint:
        return put(fmt::format_int{value.as_uint()}.c_str());
      case Value::Type::Double:
        return put(std::isfinite(value.as_double()) ? format_double(value.as_double()) : "null");
      case Value::Type::String:
        return write_string(value.as_string());
      case Value::Type::List:
        return write_members("[]", value.as_list());
      case Value::Type::Map:
        return write_members("{}", value.as_map());
      case Value::Type::Object:
        if (objects_ == Objects::Refuse) {
          throw Error{"ERR_NOT_SERIALIZABLE",
                      fmt::format("a {} cannot be written as JSON", value.type_name())};
        }
        [[fallthrough]];
      default:
        return write_string(to_text(value));
    }
  }

 private:
  void put(std::string_view text) { out_ += text; }

  void write(const Map::Entry& entry) {
    if (entry.key.is_string()) {
      write_string(entry.key.as_string());
    } else {
      write_string(to_text(entry.key));
    }
    put(indent_ > 0 ? ": " : ":");
    write(entry.value);
  }

  template <class Members>
  void write_members(std::string_view brackets, const Members& members) {
    out_ += brackets[0];
    ++depth_;
    for (const auto& member : members) {
      if (&member != members.begin()) out_ += ',';
      break_line();
      write(member);
    }
    --depth_;
    if (!members.empty()) break_line();
    out_ += brackets[1];
  }

  void break_line() {
    if (indent_ > 0) out_.append("\n").append(depth_ * indent_, ' ');
  }

  void write_string(std::string_view text) {
    if (!is_utf8(text)) return write_string(repair_utf8(text));
    const auto needs_escape = [](unsigned char byte) { return byte < ' ' || byte == '"' || byte == '\\'; };
    out_ += '"';
    for (const auto* next = text.begin(); next != text.end();) {
      const auto* special = std::find_if(next, text.end(), needs_escape);
      out_.append(next, special);
      if (special == text.end()) break;
      write_escaped(*special);
      next = special + 1;
    }
    out_ += '"';
  }

  void write_escaped(char special) {
    constexpr std::string_view kCharacters = "\"\\\b\f\n\r\t";
    constexpr std::string_view kLetters = "\"\\bfnrt";
    const std::size_t known = kCharacters.find(special);
    put(known == std::string_view::npos ? fmt::format("\\u{:04x}", static_cast<int>(special))
                                        : std::string{'\\', kLetters[known]});
  }

  std::string& out_;
  int indent_;
  Objects objects_;
  std::size_t depth_ = 0;
};

}  // namespace

void append_json(std::string& out, const Value& value) {
  JsonWriter{out, 0, JsonWriter::Objects::Refuse}.write(value);
}

std::string to_json(const Value& value, int indent) {
  std::string out;
  JsonWriter{out, indent, JsonWriter::Objects::Refuse}.write(value);
  return out;
}

std::string to_text(const Value& value) {
  switch (value.type()) {
    case Value::Type::String:
      return std::string{value.as_string()};
    case Value::Type::Double:
      return format_double(value.as_double());
    case Value::Type::Bytes:
      return encode_base64(value.as_bytes());
    case Value::Type::Timestamp:
      return format_timestamp(value.as_timestamp());
    case Value::Type::Duration:
      return format_duration(value.as_duration());
    case Value::Type::Object:
      return fmt::format("<{}>", value.type_name());
    default:
      std::string out;
      JsonWriter{out, 0, JsonWriter::Objects::Name}.write(value);
      return out;
  }
}

}  // namespace ebb
