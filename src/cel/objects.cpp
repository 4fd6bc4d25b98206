#include "cel/objects.hpp"

#include <map>
#include <memory>

namespace ebb::cel {
namespace {

constexpr std::string_view kTimestampName = "google.protobuf.Timestamp";
constexpr std::string_view kDurationName = "google.protobuf.Duration";

std::map<std::string_view, Value> predefined_types() {
  std::map<std::string_view, Value> types;
  for (const std::string_view name : std::initializer_list<std::string_view>{
           "bool", "int", "uint", "double", "string", "bytes", "list", "map", "null_type", "type",
           "optional_type", kTimestampName, kDurationName}) {
    types[name] = Value::object(std::make_shared<TypeValue>(name));
  }
  return types;
}

}  // namespace

Value Optional::of(Value content) { return Value::object(std::make_shared<Optional>(std::move(content))); }

Value Optional::none() {
  static const Value empty = Value::object(std::make_shared<Optional>(std::nullopt));
  return empty;
}

bool Optional::equals(const Object& other) const {
  const auto* optional = dynamic_cast<const Optional*>(&other);
  return optional != nullptr && content_ == optional->content_;
}

Value TypeValue::of(const Value& value) {
  const std::string_view name = cel_type_name(value);
  const Value* predefined = named(name);
  return predefined ? *predefined : Value::object(std::make_shared<TypeValue>(name));
}

const Value* TypeValue::named(std::string_view name) {
  static const auto types = predefined_types();
  const auto found = types.find(name);
  return found == types.end() ? nullptr : &found->second;
}

bool TypeValue::equals(const Object& other) const {
  const auto* type = dynamic_cast<const TypeValue*>(&other);
  return type != nullptr && name_ == type->name_;
}

std::string_view cel_type_name(const Value& value) {
  switch (value.type()) {
    case Value::Type::Null:
      return "null_type";
    case Value::Type::Timestamp:
      return kTimestampName;
    case Value::Type::Duration:
      return kDurationName;
    case Value::Type::Object:
      return value.as_object()->type_name();
    default:
      return value.type_name();
  }
}

}  // namespace ebb::cel
