#include "check/expressions/pass.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "check/expressions/contexts.hpp"
#include "check/expressions/site.hpp"
#include "check/expressions/value_sources.hpp"
#include "check/structure/bodies.hpp"

namespace ebb::check {
namespace {

/// The kind whose `resources:` or `base:` a scope lies in. Null if there is none.
const manifest::Kind* enclosing_template(const manifest::Scope* scope) {
  while (scope && scope->type != manifest::Scope::Type::Template) scope = scope->parent;
  return scope ? scope->kind : nullptr;
}

/// True for a nested resource, and for one written inline in a slot that has a context. Telo does not hold
/// such a resource to its kind's contexts, so neither may we.
bool is_embedded(const manifest::Resource& resource) {
  return is_nested(&resource) || (resource.origin && resource.origin->field->keyword("x-telo-context"));
}

/// The schema that `schema` itself gives `child`, with no link followed. Null if there is none.
const manifest::Node* schema_of_child(const manifest::Node* schema, const manifest::Node& child) {
  if (!schema) return nullptr;
  if (child.parent->is_list()) return schema->find("items");
  const manifest::Node* properties = schema->find("properties");
  const manifest::Node* property = properties ? properties->find(child.key) : nullptr;
  return property ? property : schema->find("additionalProperties");
}

/// Checks the expressions of one resource, or of one part of a module's or a kind's document.
class ExpressionWalk {
 public:
  /// What holds on the way down to an expression.
  struct Surroundings {
    const cel::Type* names = nullptr;
    /// The schema that results are held to. May be null.
    const manifest::Node* schema = nullptr;
    const cel::Type* error = nullptr;
    bool has_context = false;
  };

  struct Shared {
    GraphTypes types;
    ObservedState observed;
    manifest::Diagnostics& diagnostics;
    ThrowsIndex throws{};
  };

  ExpressionWalk(Shared& shared, std::string owner) : shared_{shared}, owner_{std::move(owner)} {}

  void check_resource(const manifest::Resource& resource) {
    resource_ = &resource;
    embedded_ = is_embedded(resource);
    cel::Type& names = types().add(types().globals(*resource.module));
    if (const manifest::Kind* kind = enclosing_template(resource.scope)) {
      for (const char* name : {"request", "result", "steps", "error"})
        names.fields[name] = &cel::kUnknownType;
      names.fields["self"] = &types().self(*kind);
    }
    const bool has_steps = add_steps(names, *resource.config);
    base_names_ = &names;
    find_calls(*resource.config);
    const Surroundings root = enter(*resource.config, {.names = &names, .has_context = has_steps});
    for (const manifest::Node* member : resource.config->children) {
      Surroundings around = root;
      for (const manifest::Node* schema : resource.kind->field->schemas) {
        if (!around.schema && !embedded_) around.schema = schema_of_child(schema, *member);
      }
      visit(*member, around);
    }
  }

  /// `names` are all that is in scope in `root`, which may be null.
  void check_part(const manifest::Node* root, cel::Type names, bool has_context) {
    if (!root || root->is_constant) return;
    names.closed = true;
    if (root->field->is_step_list) add_steps(names, *root);
    base_names_ = &types().add(std::move(names));
    find_calls(*root);
    visit(*root, {.names = base_names_, .has_context = has_context});
  }

 private:
  GraphTypes& types() { return shared_.types; }

  bool add_steps(cel::Type& names, const manifest::Node& root) {
    const cel::Type& inputs = types().of_contract(resource_ && !embedded_ ? resource_->input_type : nullptr);
    const cel::Type* steps = type_of_steps(root, inputs, types());
    if (!steps) return false;
    cel::Type& visible = types().add(*steps);
    if (embedded_) forget_field_types(visible);
    names.fields["steps"] = &visible;
    if (resource_) names.fields["inputs"] = &cel::kUnknownType;
    return true;
  }

  static void forget_field_types(cel::Type& type) {
    for (auto& field : type.fields) field.second = &cel::kUnknownType;
  }

  void find_calls(const manifest::Node& root) {
    root.for_each([&](const manifest::Node& node) {
      if (node.reference.target && node.reference.inputs) calls_.emplace(node.reference.inputs, &node);
    });
  }

  /// The nearest context replaces any further out, but `error` stays in scope.
  Surroundings enter(const manifest::Node& node, Surroundings around) {
    const manifest::Node* context = resource_ ? node.field->keyword("x-telo-context") : nullptr;
    const manifest::Node* error = node.field->keyword("x-telo-error-context");
    const bool is_catch =
        node.parent && node.parent->parent && node.parent->field->keyword("x-telo-catches-for");
    if (node.field->is_step_list) around.schema = nullptr;
    if (!context && !error && !is_catch) return around;

    cel::Type& names = types().add(context ? names_in_context(*context, node) : *around.names);
    if (error) around.error = &types().of_schema(*error);
    if (around.error) names.fields["error"] = around.error;
    if (const cel::Type* caught = is_catch ? names.field("error") : nullptr) {
      const cel::Type* narrowed = type_of_caught_error(node, *caught, types(), shared_.throws);
      if (narrowed) names.fields["error"] = narrowed;
    }
    around.names = &names;
    around.has_context = true;
    return around;
  }

  cel::Type names_in_context(const manifest::Node& context, const manifest::Node& node) {
    cel::Type names;
    add_context_names(names, context, node, *resource_, types());
    if (embedded_) {
      forget_field_types(names);
      names.closed = names.closed && enclosing_template(resource_->scope);
    }
    names.fields.insert(base_names_->fields.begin(), base_names_->fields.end());
    if (const cel::Type* steps = base_names_->field("steps")) names.fields["steps"] = steps;
    return names;
  }

  void visit(const manifest::Node& node, const Surroundings& outer) {
    if (node.is_constant || node.is_reference()) return;
    Surroundings around = enter(node, outer);
    if (node.is_computed()) check_computed({node, owner_, shared_.diagnostics}, around);
    const manifest::Node* schema = around.schema;
    for (const manifest::Node* child : node.children) {
      around.schema = schema_of_child(schema, *child);
      visit(*child, around);
    }
  }

  void check_computed(const Site& site, const Surroundings& around) {
    const manifest::Node& node = site.node;
    const bool held_to_timing =
        resource_ && !embedded_ && resource_->kind->capability != manifest::Capability::None;
    if (held_to_timing && node.timing == manifest::Timing::Never && node.type != manifest::Node::Type::Sql) {
      report_never_evaluated(site);
      return;
    }
    const bool at_startup = held_to_timing && node.timing == manifest::Timing::Creation;
    cel::Type names = *around.names;
    if (!around.has_context) {
      // Here Telo lets a setting have members that its schema does not list.
      for (const auto& [name, type] : types().settings(node.module(), GraphTypes::Reading::Lenient).fields)
        names.fields[name] = type;
    }
    // At creation no controller is there to add names.
    names.closed =
        names.closed || at_startup || (node.timing == manifest::Timing::Creation && names.field("self"));
    for (const manifest::Expression& expression : node.expressions) {
      cel::Verdict verdict = cel::check_types(expression.ast, names);
      if (verdict.issues.empty() && resource_) look_closer(site, expression, names);
      for (cel::Issue& issue : verdict.issues) {
        if (!around.has_context) word_as_missing_key(issue);
        report_issue(site, expression, issue);
      }
      shared_.observed.check(site, expression, at_startup);
      if (at_startup) check_determinism(site, expression);
      if (verdict.issues.empty() && node.type == manifest::Node::Type::Expression)
        check_result(site, verdict, around);
    }
  }

  /// Finds two faults that Telo lets pass: a misspelt name where a controller may add names of its own, and,
  /// as a warning, an input that the resource's contract forbids.
  void look_closer(const Site& site, const manifest::Expression& expression, cel::Type names) {
    if (!resource_->kind->module->is_builtin()) return;
    names.closed = true;
    if (names.field("steps") && names.field("inputs") == &cel::kUnknownType) {
      names.fields["inputs"] = &types().of_contract(resource_->input_type, GraphTypes::Reading::Lenient);
    }
    for (const cel::Issue& issue : cel::check_types(expression.ast, names).issues) {
      if (issue.chain.starts_with("inputs.")) {
        report_issue(site, expression, issue).severity = manifest::Severity::Warning;
      } else if (manifest::closest_match(issue.chain, issue.candidates)) {
        report_issue(site, expression, issue);
      }
    }
  }

  /// Outside any context, Telo reports an undeclared port, or the like, as a type error.
  void word_as_missing_key(cel::Issue& issue) const {
    const std::size_t dot = issue.chain.find('.');
    if (issue.code != "CEL_UNKNOWN_FIELD" || dot == std::string::npos) return;
    if (resource_ && !issue.chain.starts_with("ports.") && !issue.chain.starts_with("module.")) return;
    if (issue.chain.find(".status.") != std::string::npos) return;
    issue.code = "CEL_TYPE_ERROR";
    issue.message =
        fmt::format("No such key: {}; {}", issue.chain.substr(issue.chain.rfind('.') + 1), issue.message);
  }

  void check_result(const Site& site, cel::Verdict& verdict, const Surroundings& around) {
    const cel::Ast& ast = site.node.expressions.front().ast;
    if (around.schema && around.schema->is_map() && !around.schema->find("$ref")) {
      // A setting may reach a field of another type, which its controller converts.
      if (verdict.named && verdict.named->brand.empty()) verdict.kinds = cel::kDyn;
      check_field_type(site, verdict, types().of_schema(*around.schema), around.has_context);
    }
    const auto call = calls_.find(site.node.parent);
    if (call == calls_.end()) return;
    const cel::Type* produced = verdict.named;
    if (!produced && resource_) {
      produced =
          cel::check_types(ast, {.fields = {{"inputs", &types().of_contract(resource_->input_type)}}}).named;
    }
    if (produced) check_argument(site, *produced, *call->second, types());
  }

  Shared& shared_;
  std::string owner_;
  const manifest::Resource* resource_ = nullptr;
  bool embedded_ = false;
  /// What is in scope everywhere in the walk.
  const cel::Type* base_names_ = nullptr;
  /// From a map of arguments to the reference that they are for.
  std::unordered_map<const manifest::Node*, const manifest::Node*> calls_;
};

void check_kind_expressions(const manifest::Kind& kind, ExpressionWalk::Shared& shared) {
  if (!kind.base && !kind.inputs && !kind.result) return;
  GraphTypes& types = shared.types;
  ExpressionWalk walk{shared, describe(kind)};
  cel::Type names = types.globals(*kind.module);
  names.fields["self"] = &types.self(kind);
  walk.check_part(kind.base, names, true);
  names.fields["inputs"] = &types.of_contract(kind.input_type);
  walk.check_part(kind.inputs, names, true);
  names.fields["result"] = &cel::kUnknownType;
  for (const manifest::Kind::Delegate& delegate : kind.delegates) {
    if (delegate.target && delegate.node->is_map() &&
        delegate.target->output_type == delegate.target->kind->output_type) {
      names.fields["result"] = &types.of_contract(delegate.target->output_type);
    }
  }
  walk.check_part(kind.result, names, true);
}

bool has_named_step(const manifest::Node* steps) {
  return steps &&
         std::ranges::any_of(steps->children, [](const manifest::Node* step) { return step->find("name"); });
}

void check_module_expressions(const manifest::Module& module, ExpressionWalk::Shared& shared) {
  cel::Type names = shared.types.globals(module);
  ExpressionWalk document{shared, describe(module)};
  document.check_part(module.targets, names, has_named_step(module.targets));
  document.check_part(module.logging, names, false);

  // An import is configured before any resource or port exists.
  names.fields["resources"] = names.fields["ports"] = &shared.types.add({.kinds = cel::kMap, .closed = true});
  for (const manifest::Import* import : module.imports) {
    ExpressionWalk walk{shared, fmt::format("the import '{}'", import->alias)};
    for (const manifest::Node* part : {import->variables, import->secrets, import->logging}) {
      walk.check_part(part, names, false);
    }
  }
  for (const manifest::Kind* kind : module.kinds) check_kind_expressions(*kind, shared);
}

}  // namespace

void check_expressions(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  ExpressionWalk::Shared shared{GraphTypes{graph}, ObservedState{graph}, diagnostics};
  for (const manifest::Module* module : checked_modules(graph)) check_module_expressions(*module, shared);
  for (const manifest::Resource* resource : graph.resources) {
    if (resource->module->is_builtin()) continue;
    check_bindings(*resource, diagnostics);
    if (resource->config->is_constant) continue;
    ExpressionWalk{shared, resource->describe()}.check_resource(*resource);
    check_value_sources(*resource, shared.types, diagnostics);
  }
}

}  // namespace ebb::check
