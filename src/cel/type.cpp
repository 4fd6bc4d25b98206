#include "cel/type.hpp"

#include <set>

#include <fmt/format.h>

namespace ebb::cel {
namespace {

TypeSet kinds_of_json_type(const Value& type) {
  if (type.is_list()) {
    TypeSet kinds = 0;
    for (const Value& name : type.as_list()) kinds |= kinds_of_json_type(name);
    return kinds;
  }
  if (type == "integer") return kInt;
  if (type == "number") return kInt | kDouble;
  if (type == "string") return kString;
  if (type == "boolean") return kBool;
  if (type == "array") return kList;
  if (type == "object") return kMap;
  return type == "null" ? kNull : kDyn;
}

bool has_keyword(const Value& schema, std::string_view keyword) { return !schema[keyword].is_null(); }

class SchemaReader {
 public:
  SchemaReader(Types& types, const Value& root) : types_{types}, root_{root} {}

  const Type& read_root(Types::Reading reading) {
    const Type& type = read(followed(root_), reading);
    // Targets of `$ref` wait their turn, so that a long chain of them takes no stack.
    while (!pending_.empty()) {
      const auto [schema, target] = pending_.back();
      pending_.pop_back();
      fill(*target, *schema, Types::Reading::Lenient);
    }
    return type;
  }

 private:
  const Value& followed(const Value& schema) const {
    constexpr int kMostHops = 32;
    const Value* current = &schema;
    for (int hops = 0; hops < kMostHops && (*current)["$ref"].is_string(); ++hops) {
      std::string_view pointer = (*current)["$ref"].as_string();
      if (!pointer.starts_with('#')) break;
      current = &root_;
      for (auto slash = pointer.find('/'); slash != std::string_view::npos; slash = pointer.find('/')) {
        pointer.remove_prefix(slash + 1);
        current = &(*current)[pointer.substr(0, pointer.find('/'))];
      }
    }
    return *current;
  }

  const Type& read(const Value& schema, Types::Reading reading) {
    if (!schema.is_map() || schema.as_map().empty()) return kUnknownType;
    if (!has_keyword(schema, "$ref")) return fill(types_.add(), schema, reading);
    const Value& target = followed(schema);
    Type*& linked = linked_[&target];
    if (!linked) {
      linked = &types_.add();
      pending_.emplace_back(&target, linked);
    }
    return *linked;
  }

  Type& fill(Type& type, const Value& schema, Types::Reading reading) {
    if (has_keyword(schema, "x-telo-ref") || has_keyword(schema, "$ref")) return type;
    type.kinds = kinds_of_json_type(schema["type"]);
    type.nullable = reading == Types::Reading::Strict && type.kinds != kDyn && (type.kinds & kNull) != 0;
    if (schema["items"].is_map()) type.element = &read(schema["items"], reading);
    read_fields(type, schema, reading);
    for (const char* keyword : {"anyOf", "oneOf"}) {
      if (!schema[keyword].is_list() || has_keyword(schema, "type")) continue;
      type.kinds = 0;
      for (const Value& branch : schema[keyword].as_list()) type.kinds |= read(branch, reading).kinds;
    }
    if (type.kinds == 0) type.kinds = kDyn;
    read_value_type(type, schema, reading);
    return type;
  }

  void read_fields(Type& type, const Value& schema, Types::Reading reading) {
    if (!schema["properties"].is_map()) return;
    for (const auto& [name, property] : schema["properties"].as_map()) {
      if (name.is_string()) type.fields.emplace(name.as_string(), &read(property, reading));
    }
    if (schema["required"].is_list()) {
      for (const Value& name : schema["required"].as_list()) {
        if (name.is_string()) type.required.emplace_back(name.as_string());
      }
    }
    const Value& others = schema["additionalProperties"];
    type.closed = others == false || (others.is_null() && reading == Types::Reading::Strict);
    for (const char* widening : {"patternProperties", "allOf", "anyOf", "oneOf", "if"}) {
      if (has_keyword(schema, widening)) type.closed = false;
    }
  }

  /// `x-telo-type` is a name, or a map of a `name` and, for a stream, what it is `of`.
  void read_value_type(Type& type, const Value& schema, Types::Reading reading) {
    const Value& annotation = schema["x-telo-type"];
    const Value& name = annotation.is_map() ? annotation["name"] : annotation;
    if (name == "Telo.Stream" || schema["x-telo-stream"] == true) {
      type = {.kinds = kStream, .element = type.element};
      const Value& of = annotation["of"];
      if (of.is_string() || has_keyword(of, "name")) {
        type.element = &fill(types_.add(), Map{{"x-telo-type", of}}, Types::Reading::Lenient);
      } else if (of.is_map()) {
        type.element = &read(of, reading);
      }
    } else if (name == "Telo.Bytes" || schema["x-telo-binary"] == true) {
      type = {.kinds = kBytes};
    } else if (name == "Telo.TcpPort" || name == "Telo.UdpPort") {
      type = {.kinds = kInt, .brand = std::string{name.as_string()}};
    }
  }

  Types& types_;
  const Value& root_;
  std::map<const Value*, Type*> linked_;
  std::vector<std::pair<const Value*, Type*>> pending_;
};

std::string name_of_type(const Type& type) {
  if (type.kinds == kStream) return "Telo.Stream";
  if (type.kinds == kBytes) return "Telo.Bytes";
  return type.brand.empty() ? describe(type.kinds) : type.brand;
}

class ConflictFinder {
 public:
  std::optional<std::string> compare(const Type& produced, const Type& wanted, const std::string& place) {
    constexpr std::size_t kLongestPlace = 200;
    if (place.size() > kLongestPlace || !compared_.emplace(&produced, &wanted).second) return std::nullopt;
    const bool brands_differ =
        !produced.brand.empty() && !wanted.brand.empty() && produced.brand != wanted.brand;
    if (brands_differ || (produced.kinds & wanted.kinds) == 0) {
      return fmt::format("{}: type mismatch: source is '{}', target expects '{}'",
                         place.empty() ? "/" : place, name_of_type(produced), name_of_type(wanted));
    }
    if (produced.element && wanted.element) {
      const char* step = produced.kinds == kStream ? "<of>" : "[]";
      if (auto conflict = compare(*produced.element, *wanted.element, place + step)) return conflict;
    }
    for (const std::string& name : wanted.required) {
      const Type* given = produced.field(name);
      const std::string inner = fmt::format("{}/{}", place, name);
      if (!given && produced.closed) return inner + ": required by target but missing from source";
      if (!given || !wanted.field(name)) continue;
      if (auto conflict = compare(*given, *wanted.field(name), inner)) return conflict;
    }
    return std::nullopt;
  }

 private:
  std::set<std::pair<const Type*, const Type*>> compared_;
};

}  // namespace

const Type* Type::field(std::string_view name) const {
  const auto found = fields.find(name);
  return found == fields.end() ? nullptr : found->second;
}

const Type& Types::from_schema(const Value& schema, Reading reading) {
  return SchemaReader{*this, schema}.read_root(reading);
}

std::optional<std::string> find_conflict(const Type& produced, const Type& wanted) {
  return ConflictFinder{}.compare(produced, wanted, "");
}

}  // namespace ebb::cel
