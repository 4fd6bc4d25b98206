// What the names in a config mean: its references, and the globals of its expressions.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "ebb/config.hpp"
#include "manifest/resource_zones.hpp"

namespace ebb::kernel {

class LiveScope;

/// The resource that a template or a `base` is being applied to: what CEL sees as `self`.
struct Self {
  std::string name;
  /// As written.
  std::string_view kind;
  Config config;
  /// The same, as the manifest has it.
  const manifest::WrittenConfig* written = nullptr;

  /// The part of the config that `!cel self.a.b` forwards. Nothing, if CEL has to compute the value.
  std::optional<Config> forward(const std::vector<std::string>& path) const;
  /// As much of `self` as the expression reads. A reference reads as its target's snapshot.
  Value view_for(const cel::Ast& expression) const;
};

struct Lexical {
  Lexical(LiveScope& scope, const Self* self) : scope{scope}, self{self} {}

  /// Evaluates a computed node with no arguments, and gives the same value ever after.
  Value evaluate_once(const manifest::Node& node) const;

  LiveScope& scope;
  /// Null outside templates and `base`.
  const Self* self;

 private:
  mutable std::mutex mutex_;
  mutable std::unordered_map<const manifest::Node*, Value> evaluated_;
};

}  // namespace ebb::kernel
