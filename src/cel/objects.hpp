// CEL's two kinds of value that are not data: optionals and types.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ebb/value.hpp"

namespace ebb::cel {

class Optional final : public Object {
 public:
  static Value of(Value content);
  static Value none();

  explicit Optional(std::optional<Value> content) : content_{std::move(content)} {}
  /// Null if it is empty.
  const Value* content() const { return content_ ? &*content_ : nullptr; }
  std::string_view type_name() const override { return "optional_type"; }
  bool equals(const Object& other) const override;

 private:
  std::optional<Value> content_;
};

/// What type() returns, and what a name such as `int` means.
class TypeValue final : public Object {
 public:
  static Value of(const Value& value);
  /// Null unless CEL predefines `name`.
  static const Value* named(std::string_view name);

  explicit TypeValue(std::string_view name) : name_{name} {}
  const std::string& name() const { return name_; }
  std::string_view type_name() const override { return "type"; }
  bool equals(const Object& other) const override;

 private:
  std::string name_;
};

/// As CEL spells it: "int", "null_type", "google.protobuf.Timestamp".
std::string_view cel_type_name(const Value& value);

}  // namespace ebb::cel
