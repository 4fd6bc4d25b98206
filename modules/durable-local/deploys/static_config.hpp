// What the kernel would make of a resource, as far as the graph alone tells: its name, the kind that
// implements it and the config that this kind sees.
#pragma once

#include <compare>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/graph.hpp"

namespace ebb::modules::durable_local {

struct StaticSelf;

/// Stands for an instance: a template's resource has one for each resource of that kind.
struct StaticInstance {
  const manifest::Resource* declared = nullptr;
  /// Null outside a template and a `base`.
  const StaticSelf* self = nullptr;

  std::string name() const;
  auto operator<=>(const StaticInstance&) const = default;
};

/// A place in a config, with `self.FIELD` followed as Config does. No other expression is evaluated.
class StaticConfig {
 public:
  StaticConfig() = default;
  StaticConfig(const manifest::Node* node, const StaticSelf* self);

  explicit operator bool() const { return node_ != nullptr; }
  /// A member of what is computed is computed too.
  bool is_computed() const { return node_ && node_->is_computed(); }
  StaticConfig operator[](std::string_view key) const;
  std::vector<StaticConfig> items() const;
  std::string_view key() const { return key_; }
  /// Null unless it is a constant.
  Value value() const { return node_ && node_->is_constant ? node_->value : Value{}; }
  /// Unevaluated, with the fields of `self` that its expressions read. A reference is only its name.
  Value as_written() const;
  /// Nothing unless it is a reference.
  std::optional<StaticInstance> target() const;

 private:
  const manifest::Node* node_ = nullptr;
  const StaticSelf* self_ = nullptr;
  std::string_view key_;
};

struct StaticSelf {
  StaticInstance owner;
  std::string name;
  StaticConfig config;
};

struct Implementation {
  const manifest::Kind* kind = nullptr;
  StaticConfig config;
  /// What the resources of `kind` see, if it is a template.
  const StaticSelf* self = nullptr;
};

/// Follows `extends` and `base`, once for each instance.
class Implementations {
 public:
  /// Null for an instance inside another of the same declaration: a template that contains itself has no end.
  const Implementation* find(const StaticInstance& instance);

 private:
  std::map<StaticInstance, Implementation> known_;
  std::deque<StaticSelf> selves_;
};

}  // namespace ebb::modules::durable_local
