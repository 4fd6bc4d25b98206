// The way from a resource's kind up to the kind that implements it. Each kind on the way may rewrite the
// config with `base`, and the calls with `inputs` and `result`.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "ebb/controller.hpp"
#include "kernel/live_scope.hpp"
#include "kernel/modules.hpp"
#include "kernel/zone_slots.hpp"

namespace ebb::kernel {

class Contract;
class LiveModule;

/// `kind` or its nearest ancestor that has a controller or a template. Null if we can load none.
const manifest::Kind* implementing_kind(const manifest::Kind& kind, const Modules& modules);

class Lineage {
 public:
  explicit Lineage(const Instance& instance);
  /// Evaluates the fields that are computed at creation. Throws ERR_RESOURCE_SCHEMA_VALIDATION_FAILED if one
  /// gives what its schema refuses.
  /// Apart from the constructor, since it performs effects, whose inverses need this object.
  void resolve(Instance& instance);
  /// In place of resolve(): creates and checks nothing, so config() serves only to read plain values.
  void sketch(const Instance& instance);

  /// What the controller sees.
  const Config& config() const { return config_; }
  /// The resource's own config, or that of a `base` on the way up: see manifest/resource_zones.hpp.
  const Config& layer(std::size_t index) const;
  const manifest::Kind& kind() const { return *kind_; }
  /// The module of kind().
  LiveModule& definer() const { return *definer_; }
  /// `self` for the kind that is `level` steps along `extends` from the resource's own.
  Self self_at(std::size_t level, const Instance& instance) const;
  /// `self` for kind().
  Self implementers_self(const Instance& instance) const { return self_at(selves_.size(), instance); }
  std::vector<LiveScope*> base_scopes();
  std::unique_ptr<Controller> make_controller(Instance& instance) const;

  /// Only after resolve().
  ZoneSlots& zones() { return *zones_; }
  /// Throws if a zone annotation that the kernel keeps forbids a call on `context`.
  void admit(const InvokeContext& context) const {
    if (zones_) zones_->admit(context);
  }

  bool has_mappings() const { return !mappings_.empty(); }
  /// Maps `inputs` down to the controller's contract, calls, and maps the result back.
  Value map_call(const Value& inputs, const std::function<Value(const Value&)>& call,
                 std::size_t level = 0) const;

  /// The first half of that.
  Value map_inputs(Value inputs) const;

 private:
  struct Mapping {
    Formula inputs;
    Formula result;
    const Contract* parent_input;
    const Contract* parent_output;
  };

  struct Layer {
    manifest::WrittenConfig written;
    Config config;
  };

  Value map_inputs(const Value& inputs, const Mapping& mapping) const;
  void add_layer(const manifest::Node& root, const Lexical& lexical);
  void ascend(Instance& instance);
  void move_to_parent();
  LiveScope& scope_of_base(Instance& instance, const Self& self);
  void read_config(const manifest::Node& node, const Lexical& lexical);

  const manifest::Resource& declaration_;
  const manifest::Kind* kind_;
  LiveModule* definer_;
  // Before the scopes, whose resources refer to both.
  std::unique_ptr<ZoneSlots> zones_;
  std::list<Layer> layers_;
  std::list<Self> selves_;
  std::list<OwnedScope> base_scopes_;
  std::list<Lexical> lexicals_;
  Config config_;
  std::vector<Mapping> mappings_;
};

}  // namespace ebb::kernel
