// A place where expressions are written, and the checks that look at more than the expression.
#pragma once

#include <optional>
#include <string>
#include <unordered_set>

#include "cel/checker.hpp"
#include "check/expressions/graph_types.hpp"
#include "manifest/diagnostic.hpp"

namespace ebb::check {

struct Site {
  const manifest::Node& node;
  /// What holds the node, for messages: `Run.Sequence 'main'`.
  const std::string& owner;
  manifest::Diagnostics& diagnostics;

  /// "OWNER: !cel at 'PATH': FAULT".
  std::string describe(std::string_view fault) const;
};

/// Reports what the type checker found in one of the node's expressions.
manifest::Diagnostic& report_issue(const Site& site, const manifest::Expression& expression,
                                   const cel::Issue& issue);

// flow.cpp: whether a result suits where it goes.
/// `schema` is that of the field. Declared types are compared in depth only if `compare_declared`.
void check_field_type(const Site& site, const cel::Verdict& verdict, const cel::Type& schema,
                      bool compare_declared);
/// The node is one of the arguments of `call`, a Reference, and only names a value of type `produced`.
void check_argument(const Site& site, const cel::Type& produced, const manifest::Node& call,
                    GraphTypes& types);

// bindings.cpp
void check_bindings(const manifest::Resource& resource, manifest::Diagnostics& diagnostics);

// timing.cpp: whether an expression suits the time at which it is evaluated.
void report_never_evaluated(const Site& site);
void check_determinism(const Site& site, const manifest::Expression& expression);

class ObservedState {
 public:
  explicit ObservedState(const manifest::Graph& graph) : graph_{graph} {}
  /// Checks each read of `resources.NAME.status`.
  void check(const Site& site, const manifest::Expression& expression, bool at_startup);

 private:
  bool is_ever_run(const manifest::Resource& resource);

  const manifest::Graph& graph_;
  std::optional<std::unordered_set<const manifest::Resource*>> run_;
};

}  // namespace ebb::check
