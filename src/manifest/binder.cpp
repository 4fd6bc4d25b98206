#include "manifest/binder.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "manifest/names.hpp"
#include "manifest/schemas.hpp"
#include "manifest/tags.hpp"
#include "manifest/uses.hpp"

namespace ebb::manifest {
namespace {

bool is_in_template(const Scope* scope) {
  while (scope && scope->type != Scope::Type::Template) scope = scope->parent;
  return scope != nullptr;
}

Timing timing_under(const Field& field, Timing inherited) {
  if (const Node* eval = field.keyword("x-telo-eval")) {
    return eval->text() == "compile" ? Timing::Creation : Timing::Call;
  }
  const bool has_context = field.keyword("x-telo-context") || field.keyword("x-telo-error-context");
  return has_context || field.is_step_list ? Timing::Call : inherited;
}

std::string subject_at(const Node& node, const Place& place) {
  if (place.holder) return place.holder->describe();
  const Node* document = &node;
  while (document->parent) document = document->parent;
  const Node* name = document->at("metadata/name");
  return fmt::format("{} '{}'", document->text_of("kind"), name ? name->text() : "");
}

/// `checkout_steps_charge_invoke`: an item of a list goes by its `name` if it has one.
std::string inline_name(const Node& node, const Place& place) {
  if (!node.parent) return place.holder ? place.holder->name : node.module().name;
  std::string segment = node.key;
  if (node.parent->is_list()) segment = node.text_of("name");
  if (segment.empty()) segment = std::to_string(node.index);
  std::ranges::replace_if(segment, [](unsigned char c) { return !std::isalnum(c); }, '_');
  return inline_name(*node.parent, place) + "_" + segment;
}

/// True if `x-telo-scope`, which is one pointer or a list of them, points at or into `member`.
bool is_in_region(const Node& regions, const Node& member) {
  const auto covers = [&](const Node* pointer) {
    const auto path = pointer->text().substr(pointer->text().starts_with('/') ? 1 : 0);
    return path.substr(0, path.find('/')) == member.key;
  };
  return regions.is_list() ? std::ranges::any_of(regions.children, covers) : covers(&regions);
}

bool takes_type(const Field& field) {
  return std::ranges::any_of(field.accepted_kinds,
                             [](const Kind* kind) { return kind->capability == Capability::Type; });
}

/// True if `node` stands in a slot that also takes text, and is text or computes it.
bool is_text_instead(const Node& node) {
  return node.field->keyword("x-ebb-or-text") && node.tag != Node::Tag::Ref &&
         (node.is_string() || node.is_computed());
}

/// True if `node` is a list in a slot that describes `items`, and so takes several references too.
bool is_list_instead(const Node& node) { return node.is_list() && node.field->keyword("items"); }

bool declares_property(const Kind* kind, std::string_view name) {
  if (!kind) return false;
  const auto names = property_names(*kind->field);
  return std::ranges::find(names, name) != names.end();
}

void become_reference(Node& node) {
  node.type = Node::Type::Reference;
  node.is_constant = false;
  node.children.clear();
}

}  // namespace

Scope& Binder::open_scope(Scope::Type type, const Scope* parent) {
  Scope& scope = workspace_.storage.scopes.emplace_back();
  scope.type = type;
  scope.parent = parent;
  return scope;
}

void Binder::declare(Node& document, Scope& scope) {
  const Node* name_node = document.at("metadata/name");
  const bool has_name = name_node && (name_node->is_string() || is_in_template(&scope));
  const bool has_kind = !document.text_of("kind").empty();
  if (!has_kind || !has_name || name_node->text().empty()) {
    workspace_.diagnostics
        .error("MISSING_KIND_OR_NAME", document.position,
               fmt::format("this resource is missing required '{}'", has_kind ? "metadata.name" : "kind"))
        .with_help("a resource starts with 'kind: Alias.Kind' and 'metadata: {name: someName}'");
    return;
  }
  const auto& name = workspace_.storage.names.emplace_back(template_name(*name_node));
  if (const auto earlier = scope.named.find(name); earlier != scope.named.end()) {
    auto& diagnostic = workspace_.diagnostics.error(
        "DUPLICATE_RESOURCE_NAME", name_node->position,
        fmt::format("the resource name '{}' collides with one declared earlier", name));
    if (earlier->second) diagnostic.with_note(earlier->second->position, "it is first declared here");
    diagnostic.with_help("rename one of the two");
    return;
  }
  Resource* resource = create(document, name, scope);
  if (resource) resource->position = name_node->position;
  scope.named.emplace(name, resource);
}

const Resource& Binder::declare_named(Resource resource, Scope& scope) {
  Resource& added = workspace_.storage.resources.emplace_back(std::move(resource));
  added.scope = &scope;
  added.index = scope.resources.size();
  added.is_only_named = true;
  scope.resources.push_back(&added);
  scope.named.emplace(added.name, &added);
  return added;
}

const Resource* Binder::add_hidden(Node& document, const Scope& scope) {
  Resource* resource = create(document, std::string{document.at("metadata/name")->text()}, scope);
  if (resource) bind_resource(*resource);
  return resource;
}

Resource* Binder::create(Node& declaration, std::string name, const Scope& scope) {
  const Node& kind_node = *declaration.find("kind");
  const Kind* kind = resolve_kind(workspace_, kind_node);
  if (!kind) return nullptr;

  Node& config = workspace_.storage.nodes.emplace_back();
  config.type = Node::Type::Map;
  config.position = kind_node.position;
  for (const Node* member : declaration.children) {
    if (member->key != "kind" && member->key != "metadata") adopt(config, edit(*member));
  }
  Resource& resource = workspace_.storage.resources.emplace_back(Resource{
      .name = std::move(name),
      .kind = kind,
      .module = &declaration.module(),
      .scope = &scope,
      .index = scope.resources.size(),
      .position = kind_node.position,
      .config = &config,
      .kind_node = &kind_node,
      .metadata = declaration.find("metadata"),
  });
  edit(scope).resources.push_back(&resource);
  workspace_.graph.resources.push_back(&resource);
  return &resource;
}

void Binder::bind_declared(const Scope& scope) {
  // Binding appends inline resources, which it binds itself.
  for (const Resource* resource : std::vector{scope.resources}) {
    if (!resource->is_only_named) bind_resource(edit(*resource));
  }
}

void Binder::bind_resource(Resource& resource) {
  const Field& field = *resource.kind->field;
  const bool evaluated = resource.kind->capability == Capability::Provider || is_in_template(resource.scope);
  Place place{.scope = resource.scope,
              .timing = timing_under(field, evaluated ? Timing::Creation : Timing::Never),
              .holder = &resource};
  Node& config = edit(*resource.config);
  config.field = &field;
  config.timing = place.timing;
  config.scope = place.scope;

  const Node* regions = open_inner_scope(resource);
  fill_defaults(config);
  for (const Node* member : config.children) {
    place.scope = regions && is_in_region(*regions, *member) ? resource.inner_scope : resource.scope;
    bind(edit(*member), fields_.member(field, member->key), place);
  }
  seal(config);
}

/// Returns the `x-telo-scope` of the field that it took out of the config, if there was one.
const Node* Binder::open_inner_scope(Resource& resource) {
  Node& config = edit(*resource.config);
  const auto regions_of = [&](const Node* member) {
    return fields_.member(*resource.kind->field, member->key).keyword("x-telo-scope");
  };
  const auto found = std::ranges::find_if(config.children, regions_of);
  if (found == config.children.end()) return nullptr;
  const Node& entries = **found;
  for (const Node* member : std::exchange(config.children, {})) {
    if (member != &entries) adopt(config, edit(*member));
  }

  Scope& scope = open_scope(Scope::Type::With, resource.scope);
  scope.owner = &resource;
  resource.inner_scope = &scope;
  const bool is_blank = entries.is_constant && entries.value.is_null();
  for (const Node* entry : entries.is_list() || is_blank ? entries.children : std::vector{&entries}) {
    if (entry->is_map() && entries.is_list()) {
      declare(edit(*entry), scope);
      continue;
    }
    workspace_.diagnostics
        .error("SCOPE_ENTRY_NOT_INLINE", entry->position,
               fmt::format("{}: '{}' {}, but a scope declares inline resource definitions in a list",
                           resource.describe(), entry->path(),
                           entry->is_reference() ? "is a reference" : "is something else"))
        .with_help("declare the resource here with its kind; one declared outside needs no entry");
  }
  bind_declared(scope);
  return regions_of(&entries);
}

bool Binder::bind(Node& node, const Field& field, Place place) {
  if (&field != &Node::no_field()) place.timing = timing_under(field, place.timing);
  place.in_steps = place.in_steps || field.is_step_list;
  node.field = &field;
  node.timing = place.timing;
  node.scope = place.scope;
  if (field.is_reference && !is_text_instead(node) && !is_list_instead(node)) return bind_slot(node, place);
  if (node.tag == Node::Tag::Ref) bind_stray_reference(node, place);
  return bind_children(node, place);
}

bool Binder::bind_children(Node& node, const Place& place) {
  bool changed = node.is_map() && !place.in_steps && fill_defaults(node);
  for (const Node* child : node.children) {
    const Field& field =
        node.is_map() ? fields_.member(*node.field, child->key) : fields_.item(*node.field, child->index);
    changed = bind(edit(*child), field, place) || changed;
  }
  if (changed) seal(node);
  return changed;
}

bool Binder::fill_defaults(Node& map) {
  // Without a bound, a schema that refers to itself would fill for ever.
  constexpr int kMaxNestedDefaults = 3;
  int depth = 0;
  for (const Node* above = &map; above && above->is_default; above = above->parent) ++depth;
  if (depth >= kMaxNestedDefaults) return false;
  const auto written = map.children.size();
  for (const Node* schema : map.field->schemas) {
    const Node* properties = schema->find("properties");
    if (!properties) continue;
    for (const Node* property : properties->children) {
      const Node* fallback = property->find("default");
      if (!fallback || !fallback->is_constant || map.find(property->key)) continue;
      Node& member = clone(workspace_.storage, *fallback);
      member.key = property->key;
      member.for_each([&](const Node& part) {
        edit(part).is_default = true;
        edit(part).position = edit(part).key_position = map.position;
      });
      adopt(map, member);
    }
  }
  return map.children.size() > written;
}

Diagnostic& Binder::refuse(std::string code, Node& node, const Place& place, std::string_view fault) {
  auto message = fmt::format("{}: '{}' {}", subject_at(node, place), node.path(), fault);
  discard(node);
  return workspace_.diagnostics.error(std::move(code), node.position, std::move(message));
}

bool Binder::bind_slot(Node& node, const Place& place) {
  const std::string text{node.text()};
  if (node.tag == Node::Tag::Ref) {
    resolve_reference(workspace_, node, text, subject_at(node, place));
  } else if (node.is_map()) {
    bind_slot_map(node, place);
  } else if (node.is_computed()) {
    if (!node.self_path() || !is_in_template(place.scope)) {
      refuse("INVALID_REFERENCE_FORM", node, place, "takes a reference, which cannot be computed")
          .with_help("write '!ref name'; in a template, '!cel self.field' passes one on");
    }
  } else if (node.is_string() && takes_type(*node.field) && find_type(node, text)) {
    become_reference(node);
    resolve_reference(workspace_, node, text, subject_at(node, place));
  } else if (node.is_string() && takes_type(*node.field)) {
    refuse("CONTRACT_TYPE_NOT_FOUND", node, place,
           fmt::format("names the type '{}', which is not declared in scope", text))
        .with_help("declare a Telo.JsonSchema with that name, or write the schema here");
  } else if (node.is_string()) {
    bind_old_reference(node, place, text, "a string reference");
  } else if (!node.is_reference()) {
    refuse("INVALID_REFERENCE", node, place, "takes a reference")
        .with_help("write '!ref name', or declare a resource here with its 'kind'");
  }
  if (!node.is_map()) read_slot_annotation(node);
  return true;
}

void Binder::bind_slot_map(Node& node, const Place& place) {
  const auto kind = node.text_of("kind");
  const Node* name = node.find("name");
  if (kind.empty()) {
    const bool has_other_form = takes_type(*node.field) || node.field->keyword("properties");
    if (has_other_form) {
      bind_children(node, place);
    } else {
      refuse("INVALID_REFERENCE", node, place, "takes a reference, and this map has no 'kind'")
          .with_help("write '!ref name', or add the 'kind' of the resource to declare here");
    }
  } else if (!name || declares_property(node.module().find_kind(kind), "name")) {
    extract_inline(node, place);
  } else if (is_in_template(place.scope)) {
    // The only way to name a sibling whose name is computed.
    node.value = template_name(*name);
    become_reference(node);
    resolve_reference(workspace_, node, node.text(), subject_at(node, place));
  } else {
    bind_old_reference(node, place, std::string{name->text()}, "an object reference '{ kind, name }'");
  }
}

/// Telo refuses the forms that `!ref` replaced, except in the resources of a `with:` and in those that a
/// library does not export.
void Binder::bind_old_reference(Node& node, const Place& place, const std::string& name,
                                std::string_view form) {
  auto& diagnostic = refuse("INVALID_REFERENCE_FORM", node, place,
                            fmt::format("is {}, which is not supported; write it as '!ref {}'", form, name));
  if (!place.holder) return;
  if (place.holder->scope->type == Scope::Type::With) {
    diagnostic.severity = Severity::Warning;
  } else if (node.module().is_application) {
    return;
  }
  diagnostic.fix = "!ref " + name;
  node.value = name;
  resolve_reference(workspace_, node, name, subject_at(node, place));
}

void Binder::extract_inline(Node& node, const Place& place) {
  const Node* given_name = node.at("metadata/name");
  auto name =
      given_name && given_name->is_string() ? std::string{given_name->text()} : inline_name(node, place);
  Resource* resource = create(node, std::move(name), *place.scope);
  become_reference(node);
  if (!resource) return;
  node.value = resource->name;
  node.reference.target = resource;
  resource->origin = &node;
  resource->holder = place.holder;
  bind_resource(*resource);
}

/// A `!ref` where the schema has no `x-telo-ref`: a type inside a schema, or a resource in a free-form field.
void Binder::bind_stray_reference(Node& node, const Place& place) {
  resolve_reference(workspace_, node, node.text(), subject_at(node, place));
  const Resource* target = node.reference.target;
  if (!target) return;
  const Node* type = node.field->keyword("type");
  if (target->kind->capability == Capability::Type) {
    node.reference.uses.schema = true;
  } else if (place.timing == Timing::Call || (type && type->text() != "object")) {
    node.reference = {};
    refuse("INVALID_REFERENCE", node, place, "takes a value, not a reference")
        .with_help(fmt::format("read a resource's state with !cel \"resources.{}.FIELD\"", node.text()));
  } else {
    node.reference.uses.dependency = true;
  }
}

}  // namespace ebb::manifest
