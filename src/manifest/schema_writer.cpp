// Turns schemas as a manifest writes them into values that a validator can take alone.
#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "manifest/schemas.hpp"

namespace ebb::manifest {
namespace {

/// Data inside a schema. An expression, as in the condition of a rule, is kept as its text.
Value written_value(const Node& node) {
  if (node.is_constant || node.children.empty()) return node.value;
  List items;
  Map members;
  for (const Node* child : node.children) {
    if (node.is_list()) {
      items.push_back(written_value(*child));
    } else {
      members.set(child->key, written_value(*child));
    }
  }
  return node.is_list() ? Value{items} : Value{members};
}

void append_unique(Map& schema, std::string_view keyword, const List& items) {
  const Value* present = schema.find(keyword);
  List all = present && present->is_list() ? present->as_list() : List{};
  const auto known = all;
  for (const auto& item : items) {
    if (std::ranges::find(known, item) == known.end()) all.push_back(item);
  }
  schema.set(keyword, all);
}

void merge_into(Map& merged, const Map& schema) {
  for (const auto& [key, value] : schema) {
    const auto keyword = key.as_string();
    const Value* present = merged.find(keyword);
    if (present && keyword == "properties" && present->is_map() && value.is_map()) {
      Map properties = present->as_map();
      for (const auto& [name, property] : value.as_map()) properties.set(name, property);
      merged.set(key, properties);
    } else if (present && value.is_list() && (keyword == "required" || keyword == "allOf")) {
      append_unique(merged, keyword, value.as_list());
    } else if (present && (keyword == "anyOf" || keyword == "oneOf")) {
      append_unique(merged, "allOf", List{Map{{key, value}}});
    } else {
      merged.set(key, value);
    }
  }
}

/// The `x-telo-type` that `schema` asks for in an older spelling; otherwise empty.
std::string legacy_value_type(const Node& schema) {
  const auto is_set = [&](std::string_view flag) {
    return schema.find(flag) && schema.find(flag)->value == true;
  };
  if (is_set("x-telo-stream")) return "Telo.Stream";
  if (is_set("x-telo-binary")) return "Telo.Bytes";
  const auto name = schema.text_of("x-telo-type");
  return name == "TcpPort" || name == "UdpPort" ? "Telo." + std::string{name} : "";
}

bool is_self_contained(const Node& schema, bool is_root) {
  if (!schema.is_constant || schema.find("x-telo-schema-from") || !legacy_value_type(schema).empty())
    return false;
  const auto ref = schema.text_of("$ref");
  if (ref.starts_with("telo:") || (ref.starts_with('#') && !is_root)) return false;
  return std::ranges::all_of(subschemas(schema),
                             [&](const Node* inner) { return is_self_contained(*inner, is_root); });
}

std::vector<const Node*> schemas_of_type(const Node& body) {
  std::vector<const Node*> schemas;
  for (const Node* ancestor : type_lineage(body)) {
    if (const Node* schema = ancestor->find("schema")) schemas.push_back(schema);
  }
  return schemas;
}

/// Gives each schema that is linked to a place in the `$defs` of the result.
class SchemaWriter {
 public:
  Value write_root(const std::vector<const Node*>& schemas) {
    Value root = write_merged(schemas);
    Map definitions;
    for (; !pending_.empty(); pending_.pop_front()) {
      definitions.set(pending_.front().name, write_merged(pending_.front().schemas));
    }
    if (definitions.empty()) return root;
    Map result = root.as_map();
    result.set("$defs", definitions);
    return result;
  }

 private:
  struct Definition {
    std::string name;
    std::vector<const Node*> schemas;
  };

  Value write_merged(const std::vector<const Node*>& schemas) {
    if (schemas.size() == 1) return write(*schemas.front());
    Map merged;
    for (const Node* schema : schemas) {
      if (const Value written = write(*schema); written.is_map()) merge_into(merged, written.as_map());
    }
    return merged;
  }

  Value link(const Node& identity, std::string_view wanted_name, std::vector<const Node*> schemas) {
    auto [entry, added] = names_.try_emplace(&identity);
    if (added) {
      std::string name{wanted_name};
      std::erase_if(name, [](unsigned char c) { return !std::isalnum(c) && c != '_'; });
      while (name.empty() || !taken_.insert(name).second) name += std::to_string(names_.size());
      entry->second = name;
      pending_.push_back({std::move(name), std::move(schemas)});
    }
    return "#/$defs/" + entry->second;
  }

  Value link(const Resource& type) { return link(*type.config, type.name, schemas_of_type(*type.config)); }
  Value link(const Node& schema) { return link(schema, schema.key, {&schema}); }

  Value write(const Node& schema) {
    if (schema.is_reference()) {
      const Resource* type = schema.reference.target;
      return type ? Map{{"$ref", link(*type)}} : Map{};
    }
    if (schema.is_computed()) return Map{};
    if (!schema.is_map()) return written_value(schema);
    Map written;
    for (const Node* keyword : schema.children) {
      const auto& name = keyword->key;
      // What is linked to moves to the new root, where an `$id` would make its links miss.
      if (name != "$defs" && name != "definitions" && name != "$id")
        written.set(name, write_keyword(*keyword));
    }
    if (const auto type = legacy_value_type(schema); !type.empty()) written.set("x-telo-type", type);
    if (const Node* from = schema.find("x-telo-schema-from")) {
      if (const Node* target = resolve_schema_from(*from)) {
        append_unique(written, "allOf", List{Map{{"$ref", link(*target)}}});
      }
    }
    const Node* ref = schema.find("$ref");
    return ref ? follow_ref(*ref, std::move(written)) : written;
  }

  Value write_keyword(const Node& keyword) {
    const auto shape = shape_of_keyword(keyword.key);
    // The members of an `x-telo-type` are its name and the schemas of its arguments.
    if ((shape == KeywordShape::MapOfSchemas || keyword.key == "x-telo-type") && keyword.is_map()) {
      Map members;
      for (const Node* member : keyword.children) members.set(member->key, write(*member));
      return members;
    }
    if (shape != KeywordShape::Schemas) return written_value(keyword);
    if (!keyword.is_list()) return write(keyword);
    List items;
    for (const Node* item : keyword.children) items.push_back(write(*item));
    return items;
  }

  Map follow_ref(const Node& ref, Map written) {
    const Resource* type = ref.is_reference() ? ref.reference.target : resolve_type_ref(ref);
    const Node* target = type ? nullptr : resolve_schema_ref(ref);
    const bool is_fragment = target && target->parent == ref.module().fragments;
    if (is_fragment && target->key != "Step") {
      // A fragment is written in place, so that properties beside the `$ref` can widen a closed one.
      Map merged = write(*target).as_map();
      written.erase("$ref");
      merge_into(merged, written);
      return merged;
    }
    if (type || target) {
      written.set("$ref", type ? link(*type) : link(*target));
    } else if (ref.is_reference() || ref.text().starts_with("telo:")) {
      written.erase("$ref");
    }
    return written;
  }

  std::map<const Node*, std::string> names_;
  std::set<std::string> taken_;
  std::deque<Definition> pending_;
};

Value write_schemas(const std::vector<const Node*>& schemas) {
  if (schemas.size() == 1 && is_self_contained(*schemas[0], !enclosing_schema(*schemas[0]))) {
    return schemas[0]->value;
  }
  return SchemaWriter{}.write_root(schemas);
}

}  // namespace

Value to_schema(const Node& node) { return write_schemas({&node}); }

Value type_schema(const Node& body) { return write_schemas(schemas_of_type(body)); }

Map merge_schemas(const std::vector<const Node*>& schemas) {
  const Value merged = write_schemas(schemas);
  return merged.is_map() ? merged.as_map() : Map{};
}

}  // namespace ebb::manifest
