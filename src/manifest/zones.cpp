#include "manifest/zones.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "schema/schema.hpp"

namespace ebb::manifest {
namespace {

struct ZoneAttribute {
  std::string name;
  schema::Schema value;
  List requires_also;
};

const std::vector<ZoneAttribute>& zone_vocabulary() {
  static const auto vocabulary = [] {
    const std::initializer_list<std::pair<std::string_view, std::string_view>> files = {
#include "zone_attributes.inc"
    };
    std::vector<ZoneAttribute> attributes;
    for (const auto& [path, text] : files) {
      const auto entry = parse_json(text);
      attributes.push_back({std::string{entry["name"].as_string()}, schema::Schema::compile(entry["value"]),
                            entry["requires"].as_list()});
    }
    return attributes;
  }();
  return vocabulary;
}

/// Reads the parts that the annotations share.
class ZoneAnnotationReader {
 public:
  ZoneAnnotationReader(std::string_view annotation, Diagnostics* diagnostics)
      : annotation_{annotation}, diagnostics_{diagnostics ? *diagnostics : discarded_} {}

  Diagnostics& diagnostics() { return diagnostics_; }

  void invalid(Position position, std::string_view problem, std::string help) {
    diagnostics_.error("ZONE_ANNOTATION_INVALID", position, fmt::format("{} {}", annotation_, problem))
        .with_help(std::move(help));
  }

  std::optional<KeyPath> key(const Node& node) {
    if (node.is_string() && node.text().starts_with('/')) return schema::split_pointer(node.text());
    invalid(node.position, "has a correlation key that is not a JSON pointer",
            "a key names one of this kind's own fields, as in `/connection`; it never names a zone");
    return std::nullopt;
  }

  const ZoneAttribute* attribute(std::string_view name, Position position) {
    std::vector<std::string> names;
    for (const auto& attribute : zone_vocabulary()) {
      if (attribute.name == name) return &attribute;
      names.push_back(attribute.name);
    }
    diagnostics_
        .error("ZONE_ATTRIBUTE_UNKNOWN", position,
               fmt::format("{} names '{}', which is not a zone attribute; the attributes are {}", annotation_,
                           name, fmt::join(names, ", ")))
        .with_help("use one of those, or remove it")
        .with_suggestion(name, names);
    return nullptr;
  }

  /// Adds `member` to `attributes` if it is an attribute with a reason.
  const ZoneAttribute* attribute_with_reason(const Node& member, Map& attributes) {
    const auto* known = attribute(member.key, member.key_position);
    if (!known) return nullptr;
    if (member.is_constant && known->value.accepts(member.value)) {
      attributes.set(member.key, member.value);
    } else {
      invalid(member.position, fmt::format("gives '{}' no reason", member.key),
              "an attribute's value is a sentence that says why; errors quote it");
    }
    return known;
  }

 private:
  std::string_view annotation_;
  Diagnostics discarded_;
  Diagnostics& diagnostics_;
};

void report_incomplete_attribute(const Node& member, const ZoneAttribute& attribute,
                                 Diagnostics& diagnostics) {
  for (const auto& other : attribute.requires_also) {
    if (member.parent->find(other.as_string())) continue;
    diagnostics
        .error("ZONE_ATTRIBUTE_INCOMPLETE", member.key_position,
               fmt::format("{} declares '{}' without '{}', which it requires", kProvidesZone, member.key,
                           other.as_string()))
        .with_help(fmt::format("add `{}: <why>` beside it", other.as_string()));
  }
}

void read_required_member(const Node& member, RequiredZone& required, ZoneAnnotationReader& reader) {
  if (member.key == "key") {
    if (member.is_list() && member.children.empty()) {
      reader.invalid(member.position, "has an empty list of keys", "remove `key`, or list JSON pointers");
    }
    for (const Node* pointer : member.is_list() ? member.children : std::vector{&member}) {
      if (auto key = reader.key(*pointer)) required.keys.push_back(std::move(*key));
    }
  } else if (member.key == "reason") {
    if (!member.is_string())
      reader.invalid(member.position, "has a `reason` that is not text", "write a sentence");
    required.reason = member.text();
  } else if (member.key == "attributes") {
    if (!member.is_list()) {
      return reader.invalid(member.position, "has `attributes` that are not a list", "write `[replayed]`");
    }
    for (const Node* name : member.children) {
      if (reader.attribute(name->text(), name->position)) required.attributes.emplace_back(name->text());
    }
  } else if (member.key != "zone") {
    reader.invalid(member.key_position, fmt::format("has the unknown field '{}'", member.key),
                   "its fields are zone, key, reason and attributes");
  }
}

void add_ancestor_names(const Kind& kind, std::vector<std::string>& names) {
  for (const Kind* ancestor : {kind.parent, kind.role}) {
    if (!ancestor || std::ranges::find(names, ancestor->canonical_name) != names.end()) continue;
    names.push_back(ancestor->canonical_name);
    add_ancestor_names(*ancestor, names);
  }
}

}  // namespace

std::optional<ProvidedZone> read_provided_zone(const Node& annotation, Diagnostics* diagnostics) {
  ZoneAnnotationReader reader{kProvidesZone, diagnostics};
  ProvidedZone provided{&annotation};
  if (annotation.is_map()) {
    for (const Node* member : annotation.children) {
      if (member->key == "key") {
        provided.key = reader.key(*member).value_or(KeyPath{});
      } else if (const auto* attribute = reader.attribute_with_reason(*member, provided.attributes)) {
        report_incomplete_attribute(*member, *attribute, reader.diagnostics());
      }
    }
  } else if (annotation.is_string()) {
    provided.key = reader.key(annotation).value_or(KeyPath{});
  } else if (annotation.value != true) {
    reader.invalid(annotation.position, "is neither true, a JSON pointer nor a map",
                   "write `true`, `/connection`, or `{ key: /connection, noSuspend: <why> }`");
    return std::nullopt;
  }
  return provided;
}

std::optional<RequiredZone> read_required_zone(const Node& annotation, Diagnostics* diagnostics) {
  ZoneAnnotationReader reader{kRequiresZone, diagnostics};
  const Node* name = annotation.is_map() ? annotation.find("zone") : &annotation;
  if (!name || !name->is_string() || name->text().empty()) {
    reader.invalid(annotation.position, "names no zone",
                   "name the kind that provides it: `Self.Batch`, or `{ zone: Self.Batch }`");
    return std::nullopt;
  }
  RequiredZone required{&annotation, annotation.module().find_kind(name->text())};
  if (!required.zone) {
    std::vector<std::string> visible;
    for (const auto& entry : annotation.module().visible_kinds) visible.push_back(entry.first);
    reader.diagnostics()
        .error("ZONE_PROVIDER_UNRESOLVED", name->position,
               fmt::format("{} names '{}', which is no kind that this module can see", kRequiresZone,
                           name->text()))
        .with_help("write Self.Kind for a kind of this module, or import the module and write Alias.Kind")
        .with_suggestion(name->text(), visible);
  }
  for (const Node* member : annotation.children) read_required_member(*member, required, reader);
  return required;
}

Map read_violated_attributes(const Node& annotation, Diagnostics* diagnostics) {
  ZoneAnnotationReader reader{kViolatesZone, diagnostics};
  Map attributes;
  if (!annotation.is_map()) {
    reader.invalid(annotation.position, "is not a map",
                   "write `{ noSuspend: <why this kind cannot honour it> }`");
    return attributes;
  }
  for (const Node* member : annotation.children) reader.attribute_with_reason(*member, attributes);
  return attributes;
}

ZoneDeclaration declare_zone(const Kind& provider, Map attributes) {
  ZoneDeclaration declaration{.kind = provider.canonical_name, .attributes = std::move(attributes)};
  add_ancestor_names(provider, declaration.extends);
  return declaration;
}

}  // namespace ebb::manifest
