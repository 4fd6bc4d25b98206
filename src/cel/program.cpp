// Compiles a syntax tree into operations, and folds those that are constant.
#include "cel/program.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "cel/functions.hpp"
#include "cel/objects.hpp"
#include "cel/operation.hpp"
#include "cel/utf8.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

bool is_access(const Node& node) { return node.kind == Node::Kind::Select || node.kind == Node::Kind::Index; }

OperationPtr make_operation(const Node& node, Operations operands) {
  if (node.binds_variable()) return make_macro(node, std::move(operands));
  switch (node.kind) {
    case Node::Kind::Call:
    case Node::Kind::Method:
      return make_call(node, std::move(operands));
    case Node::Kind::List:
    case Node::Kind::Map:
      return make_aggregate(node, std::move(operands));
    case Node::Kind::OptionalItem:
      return std::move(operands[0]);
    case Node::Kind::Negate:
    case Node::Kind::Binary:
      return make_operator(node, std::move(operands));
    case Node::Kind::Not:
    case Node::Kind::And:
    case Node::Kind::Or:
    case Node::Kind::Conditional:
      return make_logic(node, std::move(operands));
    default:
      return make_optional_method(node, std::move(operands));
  }
}

class Compiler {
 public:
  explicit Compiler(const Environment& environment) : environment_{environment} {}

  OperationPtr compile(const Node& node) {
    if (node.kind == Node::Kind::Literal) return make_constant(node.literal);
    const int needed_so_far = std::exchange(outermost_needed_, kNeedsNothing);
    OperationPtr operation = translate(node);
    if (outermost_needed_ >= static_cast<int>(variables_.size())) fold(operation);
    outermost_needed_ = std::min(outermost_needed_, needed_so_far);
    return operation;
  }

  bool binds_variables() const { return binds_variables_; }

 private:
  static constexpr int kNeedsNothing = std::numeric_limits<int>::max();
  static constexpr int kNeedsEvaluation = -1;

  OperationPtr translate(const Node& node) {
    if (node.kind == Node::Kind::Identifier) return identifier(node.name);
    if (is_access(node) || node.kind == Node::Kind::Has) return path(node);
    if (node.kind == Node::Kind::Call && !is_deterministic(node.name)) outermost_needed_ = kNeedsEvaluation;
    Operations operands;
    for (const auto& child : node.children) {
      if (operands.size() == 1 && node.binds_variable()) variables_.push_back(node.name);
      operands.push_back(compile(*child));
    }
    if (node.binds_variable()) {
      variables_.pop_back();
      binds_variables_ = true;
    }
    return make_operation(node, std::move(operands));
  }

  OperationPtr identifier(const std::string& name) {
    const auto variable = std::find(variables_.rbegin(), variables_.rend(), name);
    if (variable != variables_.rend()) {
      outermost_needed_ = std::min(outermost_needed_, static_cast<int>(variables_.rend() - variable) - 1);
      return make_variable(variable - variables_.rbegin());
    }
    OperationPtr defined = global(name);
    return defined ? std::move(defined) : make_failure("Unknown variable: " + name);
  }

  /// Null if the name is not defined.
  OperationPtr global(const std::string& name) {
    const Environment::Binding* binding = environment_.find(name);
    if (!binding) {
      const Value* type = TypeValue::named(name);
      return type ? make_constant(*type) : nullptr;
    }
    if (const auto* constant = std::get_if<Value>(binding)) return make_constant(*constant);
    outermost_needed_ = kNeedsEvaluation;
    return make_slot(std::get<Environment::Slot>(*binding).index, name);
  }

  /// "a.b.c" if `node` is written so, which may be one name, as google.protobuf.Duration is. Otherwise empty.
  std::string dotted_name(const Node& node) const {
    if (node.kind == Node::Kind::Identifier) {
      return std::ranges::find(variables_, node.name) == variables_.end() ? node.name : "";
    }
    if (node.kind != Node::Kind::Select || node.optional) return "";
    std::string name = dotted_name(node.child(0));
    if (!name.empty()) name.append(".").append(node.name);
    return name;
  }

  OperationPtr path(const Node& last) {
    std::vector<PathStep> steps;
    OperationPtr operand;
    for (const Node* node = &last;; node = node->children[0].get()) {
      if (node != &last && !is_access(*node)) {
        operand = compile(*node);
        break;
      }
      if (const std::string name = dotted_name(*node); !name.empty()) operand = global(name);
      if (operand) break;
      steps.push_back(
          {node, node->kind == Node::Kind::Index ? compile(node->child(1)) : make_constant(node->name)});
    }
    if (steps.empty()) return operand;
    std::ranges::reverse(steps);
    return make_path(std::move(operand), std::move(steps));
  }

  void fold(OperationPtr& operation) {
    if (operation->constant() || out_of_budget_) return;
    try {
      Value scratch;
      if (const Value* result = operation->evaluate(folding_, scratch)) {
        if (binds_variables_) folding_.budget.expand(*result);
        operation = make_constant(own(result, scratch));
      }
    } catch (const Error&) {
      out_of_budget_ = true;  // Evaluation meets the limit again, and reports it.
    }
  }

  const Environment& environment_;
  std::vector<std::string_view> variables_;
  /// The index in `variables_` of the outermost one that the current subtree reads.
  int outermost_needed_ = kNeedsNothing;
  bool binds_variables_ = false;
  Evaluation folding_;
  bool out_of_budget_ = false;
};

[[noreturn]] void throw_evaluation_error(const std::string& code, std::string_view reason, const Ast& ast) {
  constexpr std::size_t kLongestQuote = 200;
  const std::string_view source = trim(ast.source());
  const std::string_view quoted = source.substr(0, byte_offset(source, kLongestQuote));
  throw Error{code,
              fmt::format("{} (in `{}{}`)", reason, quoted, quoted.size() < source.size() ? "..." : "")};
}

}  // namespace

struct Program::Code {
  Ast ast;
  OperationPtr root;
  /// Only variables can make a result exponentially larger than the memory that it takes.
  bool binds_variables = false;
};

Program compile(const Ast& ast, const Environment& environment) {
  Compiler compiler{environment};
  OperationPtr root = compiler.compile(ast.root());
  const bool binds_variables = compiler.binds_variables() && !root->constant();
  return Program{std::make_shared<Program::Code>(Program::Code{ast, std::move(root), binds_variables})};
}

Value Program::evaluate(std::span<const Value* const> slots) const {
  Evaluation evaluation{slots};
  Value scratch;
  const Value* result = nullptr;
  try {
    result = code_->root->evaluate(evaluation, scratch);
    if (result && code_->binds_variables) Budget{}.expand(*result);
  } catch (const Error& error) {
    throw_evaluation_error(error.code(), error.message(), code_->ast);
  }
  if (!result) throw_evaluation_error("ERR_CEL_EVALUATION", evaluation.failure, code_->ast);
  return own(result, scratch);
}

const Value* Program::constant() const { return code_->root->constant(); }

const Ast& Program::ast() const { return code_->ast; }

}  // namespace ebb::cel
