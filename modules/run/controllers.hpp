// Each file of this module adds its own kinds.
#pragma once

#include "ebb/controller.hpp"

namespace ebb::modules::run {

/// A Runnable whose run is a call without inputs.
class InvokedRunnable : public Controller {
 public:
  Chain run(ResourceContext& ctx) final {
    return ctx.effect("run the steps", [this, &ctx] { invoke(ctx, Map{}); });
  }
};

void add_sequence(Registry& registry);
void add_values(Registry& registry);
void add_loop(Registry& registry);
void add_collections(Registry& registry);
void add_detach(Registry& registry);

}  // namespace ebb::modules::run
