#include "check/expressions/contexts.hpp"

#include <algorithm>

#include "cel/checker.hpp"

namespace ebb::check {
namespace {

/// The declared type of what `node` names, if it is an expression that only names something.
const cel::Type& type_named_by(const manifest::Node* node, const cel::Type& names) {
  if (!node || node->type != manifest::Node::Type::Expression) return cel::kUnknownType;
  const cel::Type* named = cel::check_types(node->expressions.front().ast, names).named;
  return named ? *named : cel::kUnknownType;
}

/// Reads the `x-telo-context-*` annotations, which take a variable's type from the resource itself.
class ContextReader {
 public:
  ContextReader(const manifest::Node& node, const manifest::Resource& resource, GraphTypes& types)
      : resource_{resource}, types_{types}, item_{resource.config} {
    for (const manifest::Node* above = &node; above->parent; above = above->parent) {
      if (above->parent->is_list()) item_ = above;
    }
  }

  /// Null if the variable is withheld.
  const cel::Type* read(const manifest::Node& schema) {
    if (const auto path = schema.text_of("x-telo-context-from"); !path.empty()) return &merged(schema, path);
    if (const auto field = schema.text_of("x-telo-context-element-from"); !field.empty()) {
      const cel::Type* element = collection(field).element;
      return element ? element : &cel::kUnknownType;
    }
    if (const auto field = schema.text_of("x-telo-context-collection-from"); !field.empty()) {
      // A stream is read once, by the iteration itself.
      return collection(field).kinds == cel::kStream ? nullptr : &collection(field);
    }
    if (const auto path = schema.text_of("x-telo-context-ref-from"); !path.empty()) return &of_target(path);
    if (schema.find("x-telo-context-from-root") || schema.find("x-telo-context-from-ref-kind")) {
      return &from_root_or_kind(schema);
    }
    return &with_nested_annotations(schema);
  }

 private:
  const cel::Type& with_nested_annotations(const manifest::Node& schema) {
    const manifest::Node* properties = schema.find("properties");
    if (!properties) return types_.of_schema(schema);
    cel::Type& type = types_.add(types_.of_schema(schema));
    for (const manifest::Node* property : properties->children) {
      if (const cel::Type* field = read(*property)) type.fields[property->key] = field;
    }
    return type;
  }

  template <class Declarer>
  const cel::Type& contract_of(const Declarer& declarer, std::string_view field) {
    if (field == "inputType") return types_.of_contract(declarer.input_type);
    return types_.of_contract(field == "outputType" ? declarer.output_type : nullptr);
  }

  /// The type that `path` of a resource's config declares in any of a contract's spellings.
  const cel::Type& declared_at(const manifest::Resource& resource, std::string_view path) {
    if (path == "inputType" || path == "outputType") return contract_of(resource, path);
    return declared_by(resource.config->at(path));
  }

  const cel::Type& declared_by(const manifest::Node* node) {
    if (!node) return cel::kUnknownType;
    if (node->reference.target) return types_.of_contract(node->reference.target->declared_type);
    const manifest::Node* schema = node->find("schema");
    return schema || node->is_map() ? types_.of_schema(schema ? *schema : *node) : cel::kUnknownType;
  }

  /// `path` leads to a type, or to a map of schemas. Its fields join those of `schema`.
  const cel::Type& merged(const manifest::Node& schema, std::string_view path) {
    const cel::Type& declared =
        item_ == resource_.config ? declared_at(resource_, path) : declared_by(item_->at(path));
    cel::Type& type = types_.add(types_.of_schema(schema));
    for (const auto& [name, field] : declared.fields) type.fields[name] = field;
    const manifest::Node* written = item_->at(path);
    if (written && written->is_map() && declared.kinds == cel::kDyn && declared.fields.empty()) {
      for (const manifest::Node* member : written->children)
        type.fields[member->key] = &types_.of_schema(*member);
    }
    type.closed = declared.fields.empty() ? !type.fields.empty() : declared.closed;
    return type;
  }

  const cel::Type& collection(std::string_view field) {
    const cel::Type names{.fields = {{"inputs", &types_.of_contract(resource_.input_type)}}};
    return type_named_by(resource_.config->find(field), names);
  }

  /// "handler/outputType": a type that the target of a reference declares.
  const cel::Type& of_target(std::string_view path) {
    const std::size_t slash = path.find('/');
    const manifest::Node* slot = item_->find(path.substr(0, slash));
    if (!slot || !slot->reference.target || slash == std::string_view::npos) return cel::kUnknownType;
    return declared_at(*slot->reference.target, path.substr(slash + 1));
  }

  const cel::Type& from_root_or_kind(const manifest::Node& schema) {
    if (const auto path = schema.text_of("x-telo-context-from-root"); !path.empty()) {
      if (const cel::Type& type = declared_at(resource_, path); &type != &cel::kUnknownType) return type;
    }
    const manifest::Node* choices = schema.find("x-telo-context-from-ref-kind");
    if (!choices) return cel::kUnknownType;
    // Each is "provide/kind#outputType": where a kind is named, and which of its contracts is meant.
    for (const manifest::Node* choice : choices->is_list() ? choices->children : std::vector{choices}) {
      const std::size_t hash = choice->text().find('#');
      const manifest::Node* name = resource_.config->at(choice->text().substr(0, hash));
      const manifest::Kind* kind = name ? name->module().find_kind(name->text()) : nullptr;
      if (kind) return contract_of(*kind, choice->text().substr(hash + 1));
    }
    return cel::kUnknownType;
  }

  const manifest::Resource& resource_;
  GraphTypes& types_;
  /// What paths start from: the outermost list item that holds the annotated node, or else the config.
  const manifest::Node* item_;
};

const cel::Type& type_of_call_step(const manifest::Node& invoke, GraphTypes& types) {
  const manifest::Resource* target = invoke.reference.target;
  if (!target) return cel::kUnknownType;
  cel::Type& step = types.add({.kinds = cel::kMap, .closed = true});
  step.fields.emplace("result", &types.of_contract(target->output_type));
  for (const manifest::Kind* kind = target->kind; kind; kind = kind->parent) {
    // A template's step has the fields of whatever it hands the call to.
    if (kind->body) step.closed = false;
    const manifest::Node* extra = kind->field->keyword(kStepFields);
    if (!extra) continue;
    for (const manifest::Node* field : extra->children)
      step.fields.emplace(field->key, &types.of_schema(*field));
  }
  return step;
}

}  // namespace

void add_context_names(cel::Type& names, const manifest::Node& context, const manifest::Node& node,
                       const manifest::Resource& resource, GraphTypes& types) {
  if (const manifest::Node* properties = context.find("properties")) {
    ContextReader reader{node, resource, types};
    for (const manifest::Node* property : properties->children) {
      if (const cel::Type* type = reader.read(*property)) names.fields[property->key] = type;
    }
  }
  const manifest::Node* others = context.find("additionalProperties");
  names.closed = !others || others->value == false;
  const manifest::Node* bindings = resource.config->find(context.text_of("x-telo-bindings-from"));
  if (!bindings) return;
  const cel::Type outer{.fields = names.fields};
  for (const manifest::Node* binding : bindings->children) {
    names.fields.emplace(binding->key, &type_named_by(binding, outer));
  }
}

const cel::Type* type_of_steps(const manifest::Node& root, const cel::Type& inputs, GraphTypes& types) {
  cel::Type* steps = nullptr;
  cel::Type names{.fields = {{"inputs", &inputs}}};
  root.for_each([&](const manifest::Node& node) {
    if (node.field->is_step_list && !steps) {
      steps = &types.add({.kinds = cel::kMap});
      names.fields.emplace("steps", steps);
    }
    if (!node.parent || !node.parent->field->is_step_list || node.text_of("name").empty()) return;
    const std::string name{node.text_of("name")};
    if (const manifest::Node* invoke = node.find("invoke")) {
      merge_field(*steps, name, type_of_call_step(*invoke, types));
    } else if (const manifest::Node* value = node.find("value")) {
      merge_field(
          *steps, name,
          types.add(
              {.kinds = cel::kMap, .fields = {{"result", &type_named_by(value, names)}}, .closed = true}));
    }
  });
  if (steps) steps->closed = true;
  return steps;
}

const cel::Type* type_of_caught_error(const manifest::Node& entry, const cel::Type& error, GraphTypes& types,
                                      ThrowsIndex& throws) {
  const manifest::Node& catches = *entry.parent;
  const manifest::Node* handler = catches.parent->find(catches.field->keyword("x-telo-catches-for")->text());
  const CodeList named = codes_matched_by(entry);
  if (!handler || !handler->reference.target || (named.empty() && entry.find("when"))) return nullptr;
  cel::Type* data = nullptr;
  for (const auto& [code, thrown] : throws.of(*handler->reference.target).codes) {
    const bool caught = named.empty() ? thrown.must_be_caught : std::ranges::find(named, code) != named.end();
    if (!caught || !thrown.data) continue;
    const cel::Type& declared = types.of_schema(*thrown.data);
    if (!declared.closed) return nullptr;
    if (!data) data = &types.add(declared);
    std::erase_if(data->fields, [&](const auto& field) { return !declared.field(field.first); });
  }
  if (!data) return nullptr;
  cel::Type& narrowed = types.add(error);
  narrowed.fields["data"] = data;
  return &narrowed;
}

}  // namespace ebb::check
