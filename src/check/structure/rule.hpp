// One entry of a kind's `x-telo-resource-rules` or `x-telo-referrer-rules`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cel/program.hpp"
#include "cel/references.hpp"
#include "manifest/diagnostic.hpp"
#include "manifest/graph.hpp"

namespace ebb::check {

/// A value that a condition can read, and the node that it was made from.
struct RuleArgument {
  explicit RuleArgument(const manifest::Node& source);
  explicit RuleArgument(const manifest::Resource& resource);

  const manifest::Node* node;
  Value value;
};

class Rule {
 public:
  /// Nothing, after reporting why the entry is no rule.
  static std::optional<Rule> read(const manifest::Node& entry, manifest::Diagnostics& diagnostics);

  const manifest::Node& entry() const { return *entry_; }

  /// `other` is `this` in a resource rule, and `referrer` in a referrer rule. A condition that reads an
  /// expression cannot be judged before the run, and passes. One that fails is reported, and passes.
  bool is_broken(const RuleArgument& self, const RuleArgument& other,
                 manifest::Diagnostics& diagnostics) const;

  /// Reports with the rule's own message and severity, after `subject`.
  void report(std::string_view subject, manifest::Position position,
              manifest::Diagnostics& diagnostics) const;

 private:
  Rule(const manifest::Node& entry, const cel::Ast& condition);

  const manifest::Node* entry_;
  cel::Program program_;
  std::vector<cel::MemberChain> chains_;
};

}  // namespace ebb::check
