#include "modules/run/controllers.hpp"

namespace ebb::modules::run {
namespace {

class Detach final : public Controller {
 public:
  explicit Detach(ResourceContext& ctx) : target_{ctx.config()["invoke"].ref()} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    ctx.run_detached([this, inputs] { target_.invoke(inputs); });
    return Map{{"detached", true}};
  }

 private:
  Ref target_;
};

}  // namespace

void add_detach(Registry& registry) { registry.add_controller<Detach>("run/Detach"); }

}  // namespace ebb::modules::run
