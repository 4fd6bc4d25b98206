#include "modules/durable-local/deploys/static_config.hpp"

#include "cel/references.hpp"
#include "manifest/stored_nodes.hpp"

namespace ebb::modules::durable_local {
namespace {

bool is_declared_in_template(const manifest::Resource& resource) {
  const manifest::Scope* scope = resource.scope;
  while (scope->type == manifest::Scope::Type::With) scope = scope->parent;
  return scope->type == manifest::Scope::Type::Template;
}

bool is_inside_itself(const StaticInstance& instance) {
  for (const StaticSelf* self = instance.self; self; self = self->owner.self) {
    if (self->owner.declared == instance.declared) return true;
  }
  return false;
}

bool leaves_all_to_parent(const manifest::Kind& kind) {
  return kind.parent && !kind.body && kind.controllers.empty() && !kind.module->is_builtin();
}

/// Nothing if `node` is more than a field of `self`.
std::optional<StaticConfig> forwarded_field(const manifest::Node& node, const StaticSelf& self) {
  const std::optional<std::vector<std::string>> path = node.self_path();
  if (!path || path->front() == "name" || path->front() == "kind" || path->front() == "metadata")
    return std::nullopt;
  StaticConfig place = self.config;
  for (const std::string& key : *path) {
    if (place.target()) return std::nullopt;
    place = place[key];
  }
  return place;
}

}  // namespace

std::string StaticInstance::name() const {
  constexpr std::string_view kOwner = "{self}";
  std::string name = declared->name;
  if (const std::size_t at = name.find(kOwner); at != std::string::npos && self)
    name.replace(at, kOwner.size(), self->name);
  return name;
}

StaticConfig::StaticConfig(const manifest::Node* node, const StaticSelf* self) : node_{node}, self_{self} {
  if (!node) return;
  if (const auto forwarded = self ? forwarded_field(*node, *self) : std::nullopt)
    *this = *forwarded ? *forwarded : StaticConfig{node->field->keyword("default"), nullptr};
  key_ = node->key;
}

StaticConfig StaticConfig::operator[](std::string_view key) const {
  return !node_ || is_computed() ? *this : StaticConfig{node_->find(key), self_};
}

std::vector<StaticConfig> StaticConfig::items() const {
  std::vector<StaticConfig> items;
  if (!node_) return items;
  for (const manifest::Node* child : node_->children) {
    if (const StaticConfig item{child, self_}) items.push_back(item);
  }
  return items;
}

Value StaticConfig::as_written() const {
  if (!node_) return {};
  if (node_->is_reference()) return manifest::store_reference(node_->reference.target->name);
  if (node_->is_constant) return node_->value;
  if (node_->is_map()) {
    Map members;
    for (const StaticConfig& member : items()) members.set(member.key(), member.as_written());
    return members;
  }
  List parts;
  for (const StaticConfig& item : items()) parts.push_back(item.as_written());
  if (is_computed()) parts.push_back(manifest::store_computed(*node_));
  for (const manifest::Expression& expression : node_->expressions) {
    for (const auto& [names, offset] : cel::member_chains(expression.ast)) {
      if (self_ && names[0] == "self")
        parts.push_back((names.size() > 1 ? self_->config[names[1]] : self_->config).as_written());
    }
  }
  return parts;
}

std::optional<StaticInstance> StaticConfig::target() const {
  if (!node_ || !node_->is_reference()) return std::nullopt;
  const manifest::Resource* declared = node_->reference.target;
  return StaticInstance{declared, is_declared_in_template(*declared) ? self_ : nullptr};
}

const Implementation* Implementations::find(const StaticInstance& instance) {
  if (const auto known = known_.find(instance); known != known_.end()) return &known->second;
  if (is_inside_itself(instance)) return nullptr;
  Implementation found{instance.declared->kind, {instance.declared->config, instance.self}};
  const auto new_self = [&] {
    return &selves_.emplace_back(StaticSelf{instance, instance.name(), found.config});
  };
  for (; leaves_all_to_parent(*found.kind); found.kind = found.kind->parent) {
    if (found.kind->base) found.config = {found.kind->base, new_self()};
  }
  if (found.kind->body) found.self = new_self();
  return &known_.emplace(instance, found).first->second;
}

}  // namespace ebb::modules::durable_local
