// Decides which resources of an excerpt are made, and which running ones stand in for the others.
#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "kernel/excerpts/rules.hpp"
#include "kernel/live_scope.hpp"
#include "manifest/excerpt.hpp"

namespace ebb::kernel {

class ExcerptCasting final : public Casting {
 public:
  /// `subject` is the running one.
  ExcerptCasting(const manifest::Excerpt& excerpt, const Instance& subject, const ExcerptRules& rules);

  /// Until close(), it also finds all that the scope will ever need of the running application, or throws
  /// kExcerptUnavailable.
  void cast(LiveScope& scope) override;
  /// The excerpt is initialised, and nothing changes here any more.
  void close() { is_open_ = false; }

 private:
  void index(Instance& running);
  bool is_only_fields(const manifest::Resource& resource) const;
  Instance* find_identical(const Value& identity) const;
  Instance* find_stand_in(const Instance& kept) const;

  void require_resource(const manifest::Resource& resource, LiveScope& scope, bool is_made_later);
  void require_scope_made_later(const manifest::Scope* declared, LiveScope& around);
  void require_nodes(const manifest::Node* nodes, LiveScope& scope);
  void require_read(const std::vector<std::string>& names, const manifest::Node& node,
                    LiveScope& scope) const;
  void require_named(Instance& named, const manifest::Node& reference) const;

  const manifest::Excerpt& excerpt_;
  const ExcerptRules& rules_;
  std::unordered_map<std::string, Instance*> by_identity_;
  std::set<std::pair<const manifest::Scope*, const LiveModule*>> required_scopes_;
  bool is_open_ = true;
};

}  // namespace ebb::kernel
