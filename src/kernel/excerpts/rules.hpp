// What the user of excerpts (manifest/excerpt.hpp) decides about particular kinds.
#pragma once

#include "ebb/value.hpp"
#include "manifest/graph.hpp"

namespace ebb::kernel {

class Instance;

/// Its message is a reason for an operator: "its steps call ...".
inline constexpr std::string_view kExcerptUnavailable = "ERR_EXCERPT_UNAVAILABLE";

class ExcerptRules {
 public:
  /// A resource of such a kind is only named, whatever it holds. If it has no name of its own it is kept, and
  /// what it refers to is only named.
  virtual bool is_opaque(const manifest::Kind& kind) const = 0;
  /// What leads to a call of such a kind is kept, as if it had steps. So is the resource itself, unless it is
  /// opaque.
  virtual bool counts_as_steps(const manifest::Kind& kind) const = 0;
  /// A kept resource of such a kind gives way to a running one of the same name and kind.
  virtual bool is_shared(const manifest::Kind& kind) const = 0;
  /// What finds the resource again if its name does not. Null for most. It is stored.
  virtual Value identity_of(const Instance& instance) const = 0;
  /// For the reason, when nothing has the identity of `named`: "version 1 of the action Shop.charge".
  virtual std::string describe(const Value& identity, const manifest::Resource& named) const = 0;
  /// Whether two identities are one is a matter of these keys.
  virtual std::string key_of(const Value& identity) const = 0;
  /// False if the module must not be instantiated for an excerpt alone.
  virtual bool may_add(const manifest::Module& builtin) const = 0;

 protected:
  ~ExcerptRules() = default;
};

}  // namespace ebb::kernel
