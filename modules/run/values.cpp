// Run.Value and Run.Choice: the kinds that only compute.
#include <fmt/core.h>

#include "modules/run/bindings.hpp"
#include "modules/run/controllers.hpp"

namespace ebb::modules::run {
namespace {

class ComputedValue final : public Controller {
 public:
  explicit ComputedValue(ResourceContext& ctx)
      : bindings_{ctx.config()["bindings"]}, value_{bindings_.compile(ctx.config()["value"])} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    return Bindings::Call{bindings_, inputs}.evaluate(value_);
  }

 private:
  Bindings bindings_;
  Bindings::Reader value_;
};

class Choice final : public Controller {
 public:
  explicit Choice(ResourceContext& ctx)
      : bindings_{ctx.config()["bindings"]}, fallback_{bindings_.compile(ctx.config()["default"]["value"])} {
    for (const Config& row : ctx.config()["choices"].items()) {
      rows_.push_back({bindings_.compile(row["when"]), bindings_.compile(row["value"])});
    }
  }

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    Bindings::Call call{bindings_, inputs};
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const Value applies = call.evaluate(rows_[i].when);
      if (!applies.is_bool()) {
        throw Error{"ERR_INVALID_PREDICATE",
                    fmt::format("Run.Choice '{}': choices[{}].when gave a {}, expected a boolean", ctx.name(),
                                i, applies.type_name())};
      }
      if (applies.as_bool()) return call.evaluate(rows_[i].value);
    }
    if (fallback_.formula) return call.evaluate(fallback_);
    throw Error{"ERR_NO_MATCH",
                fmt::format("Run.Choice '{}': no choice matched; add a `default`, or a row for this case",
                            ctx.name())};
  }

 private:
  struct Row {
    Bindings::Reader when;
    Bindings::Reader value;
  };
  Bindings bindings_;
  std::vector<Row> rows_;
  Bindings::Reader fallback_;
};

}  // namespace

void add_values(Registry& registry) {
  registry.add_controller<ComputedValue>("run/Value");
  registry.add_controller<Choice>("run/Choice");
}

}  // namespace ebb::modules::run
