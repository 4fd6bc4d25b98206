// Turns schema documents into Nodes. It works from a queue, so no document can overflow the stack, and it
// knows a subschema by its address, so one that YAML aliases repeat is compiled once.
#include <algorithm>
#include <charconv>
#include <map>
#include <unordered_map>

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "schema/node.hpp"
#include "schema/uri.hpp"
#include "value/text.hpp"

namespace ebb::schema {
namespace {

/// A subschema where it is written.
struct Site {
  const Value* schema;
  /// The URI that its references are relative to.
  std::string base;
  std::string path;
};

[[noreturn]] void refuse_schema(const std::string& path, std::string_view problem) {
  throw Error{"ERR_SCHEMA_INVALID",
              fmt::format("Invalid schema: {} {}", path.empty() ? "/" : path, problem),
              {.data = Map{{"path", path}}}};
}

const Value* child_named(const Value& parent, const std::string& name) {
  if (parent.is_map()) return parent.as_map().find(name);
  std::size_t index = 0;
  const auto [end, failure] = std::from_chars(name.data(), name.data() + name.size(), index);
  const bool numeric = failure == std::errc{} && end == name.data() + name.size();
  return numeric && parent.is_list() && index < parent.as_list().size() ? &parent.as_list()[index] : nullptr;
}

class Compiler {
 public:
  explicit Compiler(const CompileOptions& options) : options_{options} {}

  std::deque<Node> compile(const Value& document) {
    add_document("", document);
    // A reference may name an `$id` further on, so references wait until every known subschema is read.
    while (!unread_.empty() || !unresolved_.empty()) {
      const bool reading = !unread_.empty();
      auto& queue = reading ? unread_ : unresolved_;
      auto [node, site] = std::move(queue.front());
      queue.pop_front();
      if (reading) {
        read(*node, std::move(site));
      } else {
        node->ref = resolve(*node, site);
      }
    }
    for (auto& node : nodes_) shorten_ref(node);
    for (const auto& [node, reference] : refs_with_siblings_) {
      if (!node->default_value) node->default_value = reference->default_value;
    }
    return std::move(nodes_);
  }

 private:
  const Node* node_at(Site site) {
    auto [known, added] = by_address_.try_emplace(site.schema);
    if (added) {
      known->second = &nodes_.emplace_back();
      unread_.emplace_back(known->second, std::move(site));
    }
    return known->second;
  }

  const Site& add_document(const std::string& uri, const Value& document) {
    const Site site{&documents_.emplace_back(document), uri, uri.empty() ? "" : uri + "#"};
    node_at(site);
    return by_uri_.try_emplace(uri, site).first->second;
  }

  bool is_placeholder(const Value& value) const {
    return value.is_object() && options_.is_placeholder && options_.is_placeholder(*value.as_object());
  }

  /// Null if the keyword is absent or not known yet.
  const Value* keyword(const Site& site, std::string_view name) const {
    const Value* value = site.schema->as_map().find(name);
    return value && !is_placeholder(*value) ? value : nullptr;
  }

  const Value* keyword(const Site& site, std::string_view name, Types expected) const {
    const Value* value = keyword(site, name);
    if (value && (value->is_object() || (types_of(*value) & expected) == 0)) {
      refuse_schema(site.path + pointer_step(name), "must be " + type_names(expected));
    }
    return value;
  }

  static Site inside(const Site& parent, std::string_view name, const Value& child) {
    return {&child, parent.base, parent.path + pointer_step(name)};
  }

  const Node* subschema(const Site& site, std::string_view name) {
    const Value* child = site.schema->as_map().find(name);
    return child ? node_at(inside(site, name, *child)) : nullptr;
  }

  Nodes subschema_list(const Site& site, std::string_view name) {
    Nodes nodes;
    const Value* list = keyword(site, name, kArray);
    if (!list) return nodes;
    const auto holder = inside(site, name, *list);
    if (list->as_list().empty() && name != "items") refuse_schema(holder.path, "must not be empty");
    for (const auto& child : list->as_list()) {
      nodes.push_back(node_at(inside(holder, std::to_string(nodes.size()), child)));
    }
    return nodes;
  }

  /// The members of a keyword that holds a map.
  std::vector<std::pair<std::string, Site>> members(const Site& site, std::string_view name) const {
    std::vector<std::pair<std::string, Site>> found;
    const Value* map = keyword(site, name, kObject);
    if (!map) return found;
    const auto holder = inside(site, name, *map);
    for (const auto& [key, child] : map->as_map()) {
      found.emplace_back(to_text(key), inside(holder, to_text(key), child));
    }
    return found;
  }

  void read(Node& node, Site site) {
    const Value& schema = *site.schema;
    if (schema.is_bool()) {
      node.never = !schema.as_bool();
      return;
    }
    if (schema.is_object()) return read_object(node, site);
    if (!schema.is_map()) refuse_schema(site.path, "must be a schema: a map, true or false");

    const bool refers = keyword(site, "$ref", kString) != nullptr;
    if (!refers || is_2020()) read_id(site);
    if (is_2020()) read_anchors(site);
    for (const auto* name : {"definitions", "$defs"}) {
      for (auto& member : members(site, name)) node_at(std::move(member.second));
    }
    if (const Value* value = keyword(site, "default")) node.default_value = *value;
    node.takes_objects = schema.as_map().contains("x-telo-ref");
    if (refers && (!is_2020() || schema.as_map().size() == 1)) {
      unresolved_.emplace_back(&node, std::move(site));
      return;
    }
    if (!read_value_type(node, site)) return;
    read_general(node, site);
    read_number(node.number, site);
    read_string(node.string, site);
    read_list(node.list, site);
    read_map(node.map, site);
    if (is_2020()) read_additions_of_2020(node, site);
    if (refers) add_ref_beside_siblings(node, std::move(site));
  }

  bool is_2020() const { return options_.dialect == Dialect::Draft2020; }

  /// Unlike in draft 7, the other keywords count too: the reference is one more part of `allOf`.
  void add_ref_beside_siblings(Node& node, Site site) {
    Node& reference = nodes_.emplace_back();
    node.all_of.push_back(&reference);
    refs_with_siblings_.emplace_back(&node, &reference);
    unresolved_.emplace_back(&reference, std::move(site));
  }

  void read_anchors(const Site& site) {
    for (const auto* name : {"$anchor", "$dynamicAnchor"}) {
      if (const Value* anchor = keyword(site, name, kString)) {
        by_uri_.try_emplace(fmt::format("{}#{}", site.base, anchor->as_string()), site);
      }
    }
  }

  void read_additions_of_2020(Node& node, const Site& site) {
    for (const auto* name : {"$dynamicRef", "$recursiveRef"}) {
      if (keyword(site, name))
        refuse_schema(site.path + pointer_step(name), "is not implemented; use `$ref`");
    }
    if ((*site.schema)["items"].is_list()) {
      refuse_schema(site.path + "/items",
                    "must be one schema; in JSON Schema 2020-12, a list is `prefixItems`");
    }
    node.list.leading_items = subschema_list(site, "prefixItems");
    node.list.contained = read_range(site, "minContains", "maxContains", node.list.contained);
    node.list.unevaluated = subschema(site, "unevaluatedItems");
    node.map.unevaluated = subschema(site, "unevaluatedProperties");
    for (const auto& [name, member] : members(site, "dependentSchemas")) {
      node.map.dependencies.push_back({name, {}, node_at(member)});
    }
  }

  void read_object(Node& node, const Site& site) {
    auto& target = by_object_[site.schema->as_object().get()];
    if (!target && options_.resolve_object) {
      if (const auto document = options_.resolve_object(*site.schema)) {
        target = node_at(add_document(fmt::format("type:{}", by_object_.size()), *document));
      }
    }
    node.ref = target;
    node.unknown = !target;
    if (!target && !is_placeholder(*site.schema)) {
      refuse_schema(site.path, fmt::format("must be a schema, not a {}", site.schema->type_name()));
    }
  }

  void read_id(Site& site) {
    const Value* id = keyword(site, "$id", kString);
    if (!id) return;
    const auto [document, anchor] = locate(site.base, id->as_string());
    site.base = document;
    by_uri_.try_emplace(anchor.empty() ? document : document + "#" + anchor, site);
  }

  /// False for a live type, whose other keywords do not count.
  static bool read_value_type(Node& node, const Site& site) {
    const Value& annotation = (*site.schema)["x-telo-type"];
    const Value& name = annotation.is_map() ? annotation["name"] : annotation;
    if (name == "Telo.Stream" || (*site.schema)["x-telo-stream"] == true) return false;
    if (name == "Telo.Bytes" || (*site.schema)["x-telo-binary"] == true) {
      node.types = kBytes;
    } else if (name == "Telo.TcpPort" || name == "Telo.UdpPort") {
      node.types = kInteger;
    } else if (!annotation.is_null()) {
      refuse_schema(site.path + "/x-telo-type",
                    fmt::format("names the unknown type {}; use Telo.Bytes, Telo.Stream, Telo.TcpPort or "
                                "Telo.UdpPort",
                                to_text(name)));
    }
    return true;
  }

  Types read_types(const Site& site) const {
    const Value* type = keyword(site, "type");
    if (!type) return 0;
    Types types = (*site.schema)["nullable"] == true ? kNull : 0;
    for (const auto& name : type->is_list() ? type->as_list() : List{*type}) {
      // YAML reads an unquoted `null` as a value, which to_text() spells the same.
      const auto named = type_named(to_text(name));
      if (named == 0) {
        refuse_schema(site.path + "/type", fmt::format("names the unknown type '{}'; use {}", to_text(name),
                                                       type_names(static_cast<Types>(~kBytes))));
      }
      types |= named;
    }
    return types;
  }

  void read_general(Node& node, const Site& site) {
    if (node.types == 0) node.types = read_types(site);
    if (const Value* value = keyword(site, "const")) node.constant = *value;
    if (const Value* values = keyword(site, "enum", kArray)) node.allowed = values->as_list();
    node.all_of = subschema_list(site, "allOf");
    node.any_of = subschema_list(site, "anyOf");
    node.one_of = subschema_list(site, "oneOf");
    node.negated = subschema(site, "not");
    node.condition = subschema(site, "if");
    node.then = subschema(site, "then");
    node.otherwise = subschema(site, "else");
  }

  void read_number(NumberRules& rules, const Site& site) const {
    const auto number = [&](std::string_view name) {
      const Value* value = keyword(site, name, kNumber);
      return value ? *value : Value{};
    };
    rules = {number("minimum"), number("maximum"), number("exclusiveMinimum"), number("exclusiveMaximum"),
             number("multipleOf")};
    if (rules.multiple_of.is_number() && rules.multiple_of.as_double() <= 0) {
      refuse_schema(site.path + "/multipleOf", "must be > 0");
    }
  }

  SizeRange read_range(const Site& site, std::string_view min_name, std::string_view max_name,
                       SizeRange range = {}) const {
    const auto read_size = [&](std::string_view name, std::size_t& size) {
      const Value* value = keyword(site, name, kInteger);
      if (!value) return;
      if (value->as_double() < 0) refuse_schema(site.path + pointer_step(name), "must be >= 0");
      size = static_cast<std::size_t>(std::min(value->as_double(), 1e18));
    };
    read_size(min_name, range.min);
    read_size(max_name, range.max);
    return range;
  }

  static Pattern read_pattern(std::string_view source, const std::string& path) {
    Pattern pattern{source};
    if (!pattern.error().empty()) {
      refuse_schema(path, fmt::format("is not a pattern that can run ({})", pattern.error()));
    }
    return pattern;
  }

  void read_string(StringRules& rules, const Site& site) const {
    rules.length = read_range(site, "minLength", "maxLength");
    if (const Value* source = keyword(site, "pattern", kString)) {
      rules.pattern = read_pattern(source->as_string(), site.path + "/pattern");
    }
    if (const Value* name = keyword(site, "format", kString)) rules.format = find_format(name->as_string());
  }

  void read_list(ListRules& rules, const Site& site) {
    rules.size = read_range(site, "minItems", "maxItems");
    const bool tuple = (*site.schema)["items"].is_list();
    if (tuple) rules.leading_items = subschema_list(site, "items");
    rules.other_items = subschema(site, tuple ? "additionalItems" : "items");
    rules.contains = subschema(site, "contains");
    if (const Value* unique = keyword(site, "uniqueItems", kBoolean)) rules.unique = unique->as_bool();
  }

  static List read_names(const Value& names, const std::string& path) {
    if (!names.is_list() || !std::ranges::all_of(names.as_list(), &Value::is_string)) {
      refuse_schema(path, "must be a list of property names");
    }
    return names.as_list();
  }

  void read_map(MapRules& rules, const Site& site) {
    rules.size = read_range(site, "minProperties", "maxProperties");
    if (const Value* names = keyword(site, "required"))
      rules.required = read_names(*names, site.path + "/required");
    for (const auto& [name, member] : members(site, "properties")) {
      rules.property_index.set(name, rules.properties.size());
      rules.properties.push_back({name, node_at(member)});
    }
    for (const auto& [source, member] : members(site, "patternProperties")) {
      rules.pattern_properties.push_back({read_pattern(source, member.path), node_at(member)});
    }
    rules.additional = subschema(site, "additionalProperties");
    rules.names = subschema(site, "propertyNames");
    for (const auto& [name, member] : members(site, "dependentRequired")) {
      rules.dependencies.push_back({name, read_names(*member.schema, member.path)});
    }
    for (const auto& [name, member] : members(site, "dependencies")) {
      if (member.schema->is_list()) {
        rules.dependencies.push_back({name, read_names(*member.schema, member.path)});
      } else {
        rules.dependencies.push_back({name, {}, node_at(member)});
      }
    }
  }

  /// Null if the reference has to wait for a document that was only now fetched.
  const Node* resolve(Node& node, const Site& site) {
    const auto reference = (*site.schema)["$ref"].as_string();
    const auto [document, fragment] = locate(site.base, reference);
    if (!by_uri_.contains(document) && options_.resolve_uri) {
      if (const auto fetched = options_.resolve_uri(document)) {
        add_document(document, *fetched);
        unresolved_.emplace_back(&node, site);
        return nullptr;
      }
    }
    const bool anchored = !fragment.empty() && !fragment.starts_with('/');
    const auto start = by_uri_.find(anchored ? document + "#" + fragment : document);
    const Value* target = start == by_uri_.end() ? nullptr : start->second.schema;
    for (const auto& name : split_pointer(anchored ? "" : fragment)) {
      if (target) target = child_named(*target, name);
    }
    if (!target)
      refuse_schema(site.path + "/$ref", fmt::format("names '{}', which cannot be found", reference));
    return node_at({target, start->second.base, start->second.path + (anchored ? "" : fragment)});
  }

  void shorten_ref(Node& node) const {
    for (std::size_t hops = 0; node.ref && node.ref->ref; ++hops) {
      if (hops > nodes_.size()) refuse_schema("", "has a `$ref` that leads only back to itself");
      node.takes_objects = node.takes_objects || node.ref->takes_objects;
      if (!node.default_value) node.default_value = node.ref->default_value;
      node.ref = node.ref->ref;
    }
    if (node.ref && !node.default_value) node.default_value = node.ref->default_value;
  }

  const CompileOptions& options_;
  std::deque<Value> documents_;
  std::deque<Node> nodes_;
  std::unordered_map<const Value*, Node*> by_address_;
  std::unordered_map<const Object*, const Node*> by_object_;
  std::map<std::string, Site> by_uri_;
  std::deque<std::pair<Node*, Site>> unread_;
  std::deque<std::pair<Node*, Site>> unresolved_;
  std::vector<std::pair<Node*, const Node*>> refs_with_siblings_;
};

}  // namespace

Dialect declared_dialect(const Value& document) {
  const Value& declared = document["$schema"];
  if (declared.is_null()) return Dialect::Draft2020;
  const std::string uri = locate("", to_text(declared)).document;
  if (uri.ends_with("://json-schema.org/draft/2020-12/schema")) return Dialect::Draft2020;
  if (uri.ends_with("://json-schema.org/draft-07/schema")) return Dialect::Draft7;
  refuse_schema("/$schema", fmt::format("names '{}', but only 2020-12 and draft-07 are implemented", uri));
}

std::deque<Node> compile_nodes(const Value& document, const CompileOptions& options) {
  return Compiler{options}.compile(document);
}

}  // namespace ebb::schema
