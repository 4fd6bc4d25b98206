#include "cel/checker.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "cel/objects.hpp"
#include "cel/typing_rules.hpp"

namespace ebb::cel {
namespace {

/// The field that a Select, a Has or an Index with a literal string reads.
std::optional<std::string_view> field_read_by(const Node& access) {
  if (access.kind == Node::Kind::Select || access.kind == Node::Kind::Has) return access.name;
  if (access.kind != Node::Kind::Index || !access.child(1).literal.is_string()) return std::nullopt;
  return access.child(1).literal.as_string();
}

/// "a.b.c" for a name and fields read from it; otherwise empty.
std::string chain_text(const Node& node) {
  if (node.kind == Node::Kind::Identifier) return node.name;
  const auto field = field_read_by(node);
  std::string chain = field ? chain_text(node.child(0)) : "";
  if (!chain.empty()) chain.append(".").append(*field);
  return chain;
}

bool is_null_literal(const Node& node) { return node.kind == Node::Kind::Literal && node.literal.is_null(); }

/// Adds the chains that cannot be null once `condition` has come out as `truth`.
void add_proven_not_null(const Node& condition, bool truth, std::vector<std::string>& proven) {
  if (condition.kind == Node::Kind::Not) {
    add_proven_not_null(condition.child(0), !truth, proven);
  } else if (condition.kind == (truth ? Node::Kind::And : Node::Kind::Or)) {
    for (const auto& term : condition.children) add_proven_not_null(*term, truth, proven);
  } else if (condition.kind == Node::Kind::Has && truth) {
    proven.push_back(chain_text(condition.child(0)));
  } else if (condition.kind == Node::Kind::Binary && condition.name == (truth ? "!=" : "==")) {
    if (is_null_literal(condition.child(1))) proven.push_back(chain_text(condition.child(0)));
    if (is_null_literal(condition.child(0))) proven.push_back(chain_text(condition.child(1)));
  }
}

/// Adds the chains whose presence the expression asks about, with has() or `in`.
void add_tested_chains(const Node& node, std::set<std::string>& tested) {
  if (node.kind == Node::Kind::Has) tested.insert(chain_text(node));
  if (node.kind == Node::Kind::Binary && node.name == "in" && node.child(0).literal.is_string()) {
    tested.insert(fmt::format("{}.{}", chain_text(node.child(1)), node.child(0).literal.as_string()));
  }
  for (const auto& child : node.children) add_tested_chains(*child, tested);
}

class Checker {
 public:
  Checker(const Ast& ast, const Type& names) : ast_{ast}, names_{names} {
    add_tested_chains(ast.root(), tested_);
  }

  Verdict run() {
    const Typed result = infer(ast_.root());
    return {std::move(issues_), result.kinds, result.declared};
  }

 private:
  struct Typed {
    TypeSet kinds = kDyn;
    /// Set only along a chain of fields from a variable in scope.
    const Type* declared = nullptr;
  };

  Typed infer(const Node& node) {
    if (node.binds_variable()) return {macro(node)};
    switch (node.kind) {
      case Node::Kind::Literal:
        return {only(node.literal.type())};
      case Node::Kind::Identifier:
        return identifier(node);
      case Node::Kind::Select:
      case Node::Kind::Index:
        return member(node);
      case Node::Kind::Has:
        infer(node.child(0));
        return {kBool};
      case Node::Kind::Call:
      case Node::Kind::Method:
        return {call(node)};
      case Node::Kind::List:
      case Node::Kind::Map:
        for (const auto& child : node.children) infer(*child);
        return {node.kind == Node::Kind::List ? kList : kMap};
      case Node::Kind::Not:
        return {require(node.child(0), kBool, "the operand of !")};
      case Node::Kind::Negate:
        return {require(node.child(0), kInt | kDouble, "the operand of -")};
      case Node::Kind::Binary:
        return {binary(node)};
      case Node::Kind::And:
      case Node::Kind::Or:
        return {junction(node)};
      case Node::Kind::Conditional:
        require(node.child(0), kBool, "a condition");
        return {branch(node, true) | branch(node, false)};
      default:
        return {use_of_optional(node)};
    }
  }

  Issue& report(std::string code, const Node& node, std::string message) {
    return issues_.emplace_back(std::move(code), std::move(message), node.begin, node.end);
  }

  /// Returns those of `wanted` that the node can yield.
  TypeSet require(const Node& node, TypeSet wanted, std::string_view what) {
    const TypeSet kinds = infer(node).kinds;
    if ((kinds & wanted) != 0) return kinds & wanted;
    report("CEL_TYPE_ERROR", node,
           fmt::format("{} must be {}, got '{}'", what, describe(wanted), describe(kinds)));
    return wanted;
  }

  void report_unknown(const Node& node, const Type& container) {
    constexpr std::size_t kMostListed = 20;
    Issue& issue = report("CEL_UNKNOWN_FIELD", node, "");
    issue.chain = chain_text(node);
    for (const auto& field : container.fields) issue.candidates.push_back(field.first);
    const auto listed = std::span{issue.candidates}.first(std::min(kMostListed, issue.candidates.size()));
    issue.message = fmt::format("'{}' is not defined (available: {}{})", issue.chain, fmt::join(listed, ", "),
                                listed.size() < issue.candidates.size() ? ", ..." : "");
    if (node.kind == Node::Kind::Select) issue.begin = node.offset;
  }

  Typed identifier(const Node& node) {
    const auto variable = std::find_if(bound_.rbegin(), bound_.rend(),
                                       [&](const auto& bound) { return bound.first == node.name; });
    if (variable != bound_.rend()) return {variable->second};
    if (const Type* type = names_.field(node.name)) return {type->kinds, type};
    if (TypeValue::named(node.name)) return {kType};
    if (names_.closed) report_unknown(node, names_);
    return {};
  }

  Typed member(const Node& access) {
    if (TypeValue::named(chain_text(access))) return {kType};
    const Typed operand = infer(access.child(0));
    if (access.kind == Node::Kind::Index) infer(access.child(1));
    if (access.optional || operand.kinds == kOptional) return {kOptional};
    if (operand.declared && !may_read_members(access, *operand.declared)) return {};
    const TypeSet containers = access.kind == Node::Kind::Index ? kMap | kList | kOptional : kMap | kOptional;
    if ((operand.kinds & containers) == 0) {
      report("CEL_TYPE_ERROR", access,
             fmt::format("'{}' is of type {}, which has no such member", ast_.source_of(access.child(0)),
                         describe(operand.kinds)));
      return {};
    }
    const auto field = field_read_by(access);
    if (!operand.declared || !field) return {};
    if (const Type* type = operand.declared->field(*field)) {
      return {operand.declared->vouches_for_fields ? type->kinds : kDyn, type};
    }
    if (operand.declared->closed && !tested_.contains(chain_text(access)))
      report_unknown(access, *operand.declared);
    return {};
  }

  bool may_read_members(const Node& access, const Type& container) {
    const std::string chain = chain_text(access.child(0));
    if (container.kinds == kStream) {
      report("CEL_UNKNOWN_FIELD", access,
             fmt::format("'{}' yields a stream, which allows no member access", chain))
          .help = "pass the stream whole to a resource that reads it";
      return false;
    }
    if (container.nullable && std::ranges::find(not_null_, chain) == not_null_.end()) {
      report("CEL_NULLABLE_ACCESS", access,
             fmt::format("'{}' may be null, so guard it before reading '{}'", chain, ast_.source_of(access)))
          .help = fmt::format("write '{0} != null && ...' or '{0} == null ? ... : {1}'", chain,
                              ast_.source_of(access));
    }
    return true;
  }

  TypeSet call(const Node& node) {
    std::vector<TypeSet> arguments;
    arguments.reserve(node.children.size());
    for (const auto& child : node.children) arguments.push_back(infer(*child).kinds);
    auto result = call_result(ast_, node, arguments);
    if (const auto* kinds = std::get_if<TypeSet>(&result)) return *kinds;
    issues_.push_back(std::get<Issue>(std::move(result)));
    return kDyn;
  }

  TypeSet binary(const Node& node) {
    const Typed left = infer(node.child(0));
    const Typed right = infer(node.child(1));
    if (const TypeSet result = operator_result(node.name, left.kinds, right.kinds)) return result;
    // Comparing a setting with a value of another type is pointless, but it does run.
    if ((node.name == "==" || node.name == "!=") && (left.declared || right.declared)) return kBool;
    report("CEL_TYPE_ERROR", node,
           fmt::format("no such overload: {} {} {}", describe(left.kinds), node.name, describe(right.kinds)))
        .help = "convert one side, with string(), int() or double()";
    return kDyn;
  }

  TypeSet junction(const Node& node) {
    const std::size_t proven_before = not_null_.size();
    for (const auto& term : node.children) {
      require(*term, kBool, "a condition");
      add_proven_not_null(*term, node.kind == Node::Kind::And, not_null_);
    }
    not_null_.resize(proven_before);
    return kBool;
  }

  TypeSet branch(const Node& conditional, bool truth) {
    const std::size_t proven_before = not_null_.size();
    add_proven_not_null(conditional.child(0), truth, not_null_);
    const TypeSet kinds = infer(conditional.child(truth ? 1 : 2)).kinds;
    not_null_.resize(proven_before);
    return kinds;
  }

  TypeSet use_of_optional(const Node& node) {
    require(node.child(0), kOptional, "the operand");
    if (node.kind == Node::Kind::OrOptional) return require(node.child(1), kOptional, "the argument of or()");
    if (node.kind == Node::Kind::OrValue) infer(node.child(1));
    return node.kind == Node::Kind::HasValue ? kBool : kDyn;
  }

  TypeSet macro(const Node& node) {
    const bool maps_optional = node.kind == Node::Kind::OptMap || node.kind == Node::Kind::OptFlatMap;
    const bool is_bind = node.kind == Node::Kind::Bind;
    const TypeSet range = maps_optional ? kOptional : kList | kMap;
    const TypeSet first = require(node.child(0), is_bind ? kDyn : range, "the receiver of this macro");
    bound_.emplace_back(node.name, is_bind ? first : kDyn);
    const bool ends_in_value = is_bind || maps_optional || node.kind == Node::Kind::Transform;
    if (!ends_in_value || node.children.size() == 3) require(node.child(1), kBool, "a condition");
    const TypeSet last = ends_in_value ? infer(*node.children.back()).kinds : kBool;
    bound_.pop_back();
    if (maps_optional) return kOptional;
    return node.kind == Node::Kind::Transform || node.kind == Node::Kind::Filter ? kList : last;
  }

  const Ast& ast_;
  const Type& names_;
  std::set<std::string> tested_;
  std::vector<std::pair<std::string_view, TypeSet>> bound_;
  std::vector<std::string> not_null_;
  std::vector<Issue> issues_;
};

}  // namespace

Verdict check_types(const Ast& ast, const Type& names) { return Checker{ast, names}.run(); }

}  // namespace ebb::cel
