#include "check/expressions/value_sources.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cel/references.hpp"
#include "check/expressions/site.hpp"

namespace ebb::check {
namespace {

/// A variable that has an `x-ebb-value-from`, with the fields of one resource that it names.
struct SourcedVariable {
  std::string name;
  const manifest::Node* annotation = nullptr;
  std::vector<const manifest::Node*> sources{};
};

/// The node at `path`, or the expression on the way there that stands for it. Null if it is not written.
const manifest::Node* written_at(const manifest::Node& start, std::string_view path) {
  const std::size_t slash = path.find('/');
  const manifest::Node* member = start.find(path.substr(0, slash));
  if (!member || slash == std::string_view::npos || member->is_computed()) return member;
  return written_at(*member, path.substr(slash + 1));
}

const manifest::Node* first_written(const manifest::Node& paths, const manifest::Node& holder,
                                    const manifest::Node& config) {
  for (const manifest::Node* entry : paths.children) {
    const std::string_view path = entry->text();
    const manifest::Node* found =
        path.starts_with('/') ? written_at(config, path.substr(1)) : written_at(holder, path);
    if (found) return found;
  }
  return nullptr;
}

/// Those of the nearest context around `node`.
std::vector<SourcedVariable> sourced_variables_at(const manifest::Node& node, const manifest::Node& config) {
  const manifest::Node* field = &node;
  while (field && !field->field->keyword("x-telo-context")) field = field->parent;
  const manifest::Node* names = field ? field->field->keyword("x-telo-context")->find("properties") : nullptr;
  if (!names) return {};

  std::vector<SourcedVariable> variables;
  for (const manifest::Node* name : names->children) {
    const manifest::Node* annotation = name->find(kValueFrom);
    if (!annotation || !annotation->at("sources/0/0")) continue;
    SourcedVariable& variable = variables.emplace_back(name->key, annotation);
    for (const manifest::Node* paths : annotation->find("sources")->children) {
      const manifest::Node* source = first_written(*paths, field->parent ? *field->parent : config, config);
      if (source) variable.sources.push_back(source);
    }
  }
  return variables;
}

/// True if the expression compares the variable with null, or reads it with has() or `?`.
bool allows_for_null(const cel::Node& node, std::string_view name) {
  using Kind = cel::Node::Kind;
  const auto is_variable = [&](const auto& operand) {
    return operand->kind == Kind::Identifier && operand->name == name;
  };
  const auto is_null = [](const auto& operand) {
    return operand->kind == Kind::Literal && operand->literal.is_null();
  };
  const bool is_test = node.kind == Kind::Has || node.optional ||
                       (node.kind == Kind::Binary && std::ranges::any_of(node.children, is_null));
  if (is_test && std::ranges::any_of(node.children, is_variable)) return true;
  return std::ranges::any_of(node.children, [&](const auto& child) { return allows_for_null(*child, name); });
}

/// What is known of a value, and the field that says so.
struct Shape {
  const cel::Type* type = nullptr;
  const manifest::Node* origin = nullptr;
};

/// What is known of the values that the fields of one resource produce.
class Shapes {
 public:
  Shapes(const manifest::Resource& resource, GraphTypes& types) : resource_{resource}, types_{types} {}

  /// Of `variable`, when it comes from `source`.
  Shape of_variable(const SourcedVariable& variable, const manifest::Node& source) {
    const cel::Type& produced = of_field(source);
    if (variable.annotation->text_of("contract") != "outputType" || !resource_.output_type)
      return {&produced, &source};
    const cel::Type& declared = types_.of_enforced_contract(resource_.output_type);
    const manifest::Node* own = resource_.config->find("outputType");
    if (!produced.closed) return {&declared, own ? own : resource_.output_type->declaration};

    // The source says which fields there are. The contract may know more of what is in them.
    cel::Type& both = types_.add(produced);
    for (auto& [name, type] : both.fields) {
      if (!type->closed && declared.field(name)) type = declared.field(name);
    }
    return {&both, &source};
  }

 private:
  /// A reference stands for the result of calling its target.
  const cel::Type& of_field(const manifest::Node& field) {
    // Until it is known it is unknown, which ends a circle of annotations.
    const auto [known, is_new] = fields_.emplace(&field, &cel::kUnknownType);
    if (!is_new) return *known->second;
    if (const manifest::Resource* target = field.reference.target) {
      known->second = &types_.of_enforced_contract(target->output_type);
    } else if (field.is_map()) {
      cel::Type& map = types_.add({.kinds = cel::kMap, .closed = true});
      for (const manifest::Node* member : field.children) map.fields[member->key] = &of_field(*member);
      known->second = &map;
    } else if (field.type == manifest::Node::Type::Expression) {
      known->second = &of_expression(field);
    }
    return *known->second;
  }

  const cel::Type& of_expression(const manifest::Node& field) {
    const cel::Ast& ast = field.expressions.front().ast;
    if (ast.root().kind == cel::Node::Kind::Map) return of_map_literal(ast.root());
    cel::Type names;
    for (const SourcedVariable& variable : sourced_variables_at(field, *resource_.config)) {
      if (variable.sources.size() == 1)
        names.fields[variable.name] = of_variable(variable, *variable.sources[0]).type;
    }
    const cel::Type* named = cel::check_types(ast, names).named;
    return named ? *named : cel::kUnknownType;
  }

  const cel::Type& of_map_literal(const cel::Node& literal) {
    cel::Type& map = types_.add({.kinds = cel::kMap, .closed = true});
    for (std::size_t i = 0; i < literal.children.size(); i += 2) {
      const cel::Node& key = literal.child(i);
      if (key.kind != cel::Node::Kind::Literal || !key.literal.is_string()) return cel::kUnknownType;
      map.fields.emplace(key.literal.as_string(), &cel::kUnknownType);
    }
    return map;
  }

  const manifest::Resource& resource_;
  GraphTypes& types_;
  std::map<const manifest::Node*, const cel::Type*> fields_;
};

void warn_of_null_read(const Site& site, const manifest::Expression& expression,
                       const SourcedVariable& variable) {
  const auto chains = cel::member_chains(expression.ast);
  const auto read =
      std::ranges::find(chains, variable.name, [](const auto& chain) { return chain.names.front(); });
  if (read == chains.end() || allows_for_null(expression.ast.root(), variable.name)) return;
  std::string_view path = variable.annotation->at("sources/0/0")->text();
  if (path.starts_with('/')) path.remove_prefix(1);
  const std::string_view missing = path.substr(0, path.find('/'));
  site.diagnostics
      .warning("CEL_ALWAYS_NULL", expression.position_of(read->offset, read->offset + variable.name.size()),
               site.describe(fmt::format("it reads '{}', but '{}' is always null, because there is no `{}`",
                                         fmt::join(read->names, "."), variable.name, missing)))
      .with_help(fmt::format("add a `{}`, or do not read '{}'", missing, variable.name));
}

void warn_of_missing_fields(const Site& site, const manifest::Expression& expression,
                            const SourcedVariable& variable, Shapes& shapes) {
  std::set<std::size_t> reported;
  for (const manifest::Node* source : variable.sources) {
    const Shape shape = shapes.of_variable(variable, *source);
    const cel::Type names{.fields = {{variable.name, shape.type}}};
    for (const cel::Issue& issue : cel::check_types(expression.ast, names).issues) {
      const bool is_missing_field = issue.code == "CEL_UNKNOWN_FIELD" && !issue.chain.empty();
      if (!is_missing_field || !reported.insert(issue.begin).second) continue;
      auto& diagnostic = report_issue(site, expression, issue);
      diagnostic.severity = manifest::Severity::Warning;
      diagnostic.message += fmt::format(", going by '{}'", shape.origin->path());
      diagnostic.with_note(shape.origin->position, fmt::format("this decides what '{}' has", variable.name));
    }
  }
}

}  // namespace

void check_value_sources(const manifest::Resource& resource, GraphTypes& types,
                         manifest::Diagnostics& diagnostics) {
  Shapes shapes{resource, types};
  const std::string owner = resource.describe();
  resource.config->for_each([&](const manifest::Node& node) {
    if (!node.is_computed()) return;
    const Site site{node, owner, diagnostics};
    for (const SourcedVariable& variable : sourced_variables_at(node, *resource.config)) {
      for (const manifest::Expression& expression : node.expressions) {
        if (variable.sources.empty()) warn_of_null_read(site, expression, variable);
        warn_of_missing_fields(site, expression, variable, shapes);
      }
    }
  });
}

}  // namespace ebb::check
