// The controller of a kind that is written in YAML: it owns some resources, and hands its calls to them.
#pragma once

#include <optional>

#include "ebb/controller.hpp"
#include "kernel/keyed.hpp"
#include "kernel/live_scope.hpp"

namespace ebb::kernel {

class TemplateController final : public Controller, public KeyedController {
 public:
  explicit TemplateController(const Instance& instance);

  Chain init(ResourceContext& ctx) override;
  Chain run(ResourceContext& ctx) override;
  Value invoke(ResourceContext& ctx, const Value& inputs) override;
  Value invoke_with_key(ResourceContext& ctx, const HandedKey& key, const Value& inputs) override;
  Value provide(ResourceContext& ctx) override;

  /// Its resources, once it is initialised.
  LiveScope& scope() { return children_->scope; }
  /// Empty unless it has a `mount`.
  const Ref& mounted() const { return mount_; }

 private:
  void bind(const manifest::Kind& kind);
  Value delegate(const Ref& target, const Value& inputs) const;
  Value map_inputs(const Value& inputs) const { return inputs_ ? inputs_(inputs) : inputs; }
  Value map_result(const Value& inputs, Value result) const;

  Self self_;
  std::optional<OwnedScope> children_;
  Ref invoke_;
  Ref run_;
  Ref provide_;
  Ref mount_;
  Formula inputs_;
  Formula result_;
};

}  // namespace ebb::kernel
