#include "kernel/lineage.hpp"

#include <fmt/core.h>

#include "kernel/contract.hpp"
#include "kernel/hosts/controllers.hpp"
#include "kernel/instance.hpp"
#include "kernel/kernel.hpp"
#include "kernel/live_module.hpp"
#include "kernel/live_scope.hpp"
#include "kernel/place.hpp"
#include "kernel/template.hpp"
#include "schema/schema.hpp"

namespace ebb::kernel {
namespace {

/// Types and log sinks are only read by others.
bool needs_no_controller(const manifest::Kind& kind) {
  return kind.capability == manifest::Capability::Type ||
         (kind.capability == manifest::Capability::Sink && kind.module->is_builtin());
}

/// What `resources.NAME` and `self.FIELD` show of a type.
class TypeController final : public Controller {
 public:
  explicit TypeController(const manifest::Contract& type) : type_{type} {}
  Map snapshot() const override { return {{"schema", type_.schema}}; }

 private:
  const manifest::Contract& type_;
};

void validate_computed(const manifest::Node& node, const Lexical& lexical) {
  if (!node.is_computed() || node.timing == manifest::Timing::Call || node.field->is_reference) return;
  if (lexical.self && node.self_path()) return;
  const Value value = lexical.evaluate_once(node);
  if (value.is_null()) return;
  for (const manifest::Node* written : node.field->schemas) {
    const auto issues = schema::Schema::compile(manifest::to_schema(*written)).validate(value);
    if (issues.empty()) continue;
    throw Error{"ERR_RESOURCE_SCHEMA_VALIDATION_FAILED",
                fmt::format("{}: the value of {} is not allowed: {}", place_of(node.position), node.path(),
                            schema::describe(issues))};
  }
}

}  // namespace

const manifest::Kind* implementing_kind(const manifest::Kind& kind, const Modules& modules) {
  if (kind.body || modules.controller_of(kind) || modules.is_hosted(kind) || needs_no_controller(kind))
    return &kind;
  return kind.parent && kind.controllers.empty() ? implementing_kind(*kind.parent, modules) : nullptr;
}

Lineage::Lineage(const Instance& instance)
    : declaration_{instance.declaration()},
      kind_{declaration_.kind},
      definer_{&instance.scope().module().definer_of(*kind_, declaration_.kind_node->text())} {}

void Lineage::resolve(Instance& instance) {
  const manifest::Kind* implementer = implementing_kind(*kind_, instance.kernel().modules());
  zones_ = std::make_unique<ZoneSlots>(instance, *implementer);
  read_config(*declaration_.config, lexicals_.emplace_back(instance.scope(), instance.scope().self()));
  while (kind_ != implementer) ascend(instance);
}

void Lineage::sketch(const Instance& instance) {
  add_layer(*declaration_.config, instance.scope().lexical());
  const manifest::Kind* implementer = implementing_kind(*kind_, instance.kernel().modules());
  for (; kind_ != implementer; move_to_parent()) {
    const Self& self = selves_.emplace_back(self_at(selves_.size(), instance));
    if (kind_->base) add_layer(*kind_->base, lexicals_.emplace_back(definer_->scope(), &self));
  }
}

Self Lineage::self_at(std::size_t level, const Instance& instance) const {
  if (level < selves_.size()) return *std::next(selves_.begin(), static_cast<std::ptrdiff_t>(level));
  return {instance.name(), declaration_.kind_node->text(), config_,
          layers_.empty() ? nullptr : &layers_.back().written};
}

const Config& Lineage::layer(std::size_t index) const {
  return std::next(layers_.begin(), static_cast<std::ptrdiff_t>(index))->config;
}

std::vector<LiveScope*> Lineage::base_scopes() {
  std::vector<LiveScope*> scopes;
  for (OwnedScope& owned : base_scopes_) scopes.push_back(&owned.scope);
  return scopes;
}

void Lineage::read_config(const manifest::Node& node, const Lexical& lexical) {
  node.for_each([&](const manifest::Node& field) { validate_computed(field, lexical); });
  add_layer(node, lexical);
}

void Lineage::add_layer(const manifest::Node& root, const Lexical& lexical) {
  config_ = Config{root, lexical};
  if (zones_) config_ = zones_->with_slots(config_, layers_.size());
  layers_.push_back({{&root, lexical.self ? lexical.self->written : nullptr}, config_});
}

// Resources that `base` declares inline belong to this instance.
LiveScope& Lineage::scope_of_base(Instance& instance, const Self& self) {
  if (!kind_->base_scope || kind_->base_scope->resources.empty()) return definer_->scope();
  OwnedScope& owned = base_scopes_.emplace_back(*kind_->base_scope, definer_->scope(), &self, instance);
  instance.effect("create the resources of `base`", [&](Steps& steps) { owned.initialise(steps); }).perform();
  return owned.scope;
}

void Lineage::ascend(Instance& instance) {
  const Self& self = selves_.emplace_back(self_at(selves_.size(), instance));
  const Lexical& lexical = lexicals_.emplace_back(scope_of_base(instance, self), &self);
  if (kind_->inputs || kind_->result) {
    const auto compile = [&](const manifest::Node* mapping, const Names& names) {
      return mapping ? Config{*mapping, lexical}.formula(names) : Formula{};
    };
    mappings_.push_back({compile(kind_->inputs, {"inputs"}), compile(kind_->result, {"inputs", "result"}),
                         definer_->graph().contract(kind_->parent->input_type),
                         definer_->graph().contract(kind_->parent->output_type)});
  }
  if (kind_->base) read_config(*kind_->base, lexical);
  move_to_parent();
}

void Lineage::move_to_parent() {
  definer_ = &definer_->definer_of(*kind_->parent, kind_->document->text_of("extends"));
  kind_ = kind_->parent;
}

std::unique_ptr<Controller> Lineage::make_controller(Instance& instance) const {
  const Modules& modules = instance.kernel().modules();
  if (const auto* factory = modules.controller_of(*kind_)) return (*factory)(instance);
  if (modules.is_hosted(*kind_)) return hosts::make_file_controller(instance, *kind_);
  if (kind_->body) return std::make_unique<TemplateController>(instance);
  if (declaration_.declared_type) return std::make_unique<TypeController>(*declaration_.declared_type);
  return std::make_unique<Controller>();
}

Value Lineage::map_inputs(const Value& inputs, const Mapping& mapping) const {
  const Value mapped = mapping.inputs ? mapping.inputs(inputs) : inputs;
  return mapping.parent_input ? mapping.parent_input->apply(mapped, Contract::Side::Input, declaration_)
                              : mapped;
}

Value Lineage::map_inputs(Value inputs) const {
  for (const Mapping& mapping : mappings_) inputs = map_inputs(inputs, mapping);
  return inputs;
}

Value Lineage::map_call(const Value& inputs, const std::function<Value(const Value&)>& call,
                        std::size_t level) const {
  if (level == mappings_.size()) return call(inputs);
  const Mapping& mapping = mappings_[level];
  Value result = map_call(map_inputs(inputs, mapping), call, level + 1);
  if (mapping.parent_output)
    result = mapping.parent_output->apply(result, Contract::Side::Output, declaration_);
  return mapping.result ? mapping.result(inputs, result) : result;
}

}  // namespace ebb::kernel
