#include <fmt/format.h>

#include "modules/ai/controllers.hpp"
#include "modules/ai/model.hpp"
#include "modules/ai/providers.hpp"

namespace ebb::modules::ai {
namespace {

class Image final : public Controller {
 public:
  explicit Image(ResourceContext& ctx)
      : model_{ctx.config()["model"].ref()},
        intent_{ctx.config()["intent"].value()},
        options_{ctx.config()["options"].value()} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    if (const std::string_view fault = fault_of(inputs); !fault.empty())
      throw Error{"ERR_INVALID_INPUT", fmt::format("'{}' {}", ctx.name(), fault)};
    Map request = inputs.as_map();
    request.set("options", merge_options(options_, inputs["options"]));
    if (!intent_.is_null()) request.set("intent", intent_);
    try {
      return as_read([&] { return model_.invoke(request); });
    } catch (const Error& error) {
      if (error.code() != "ERR_RESOURCE_NOT_INVOKABLE") throw;
      throw Error{"ERR_INVALID_REFERENCE", error.message()};
    }
  }

 private:
  /// What each intent needs beyond this is for the model to say.
  std::string_view fault_of(const Value& inputs) const {
    const bool has_images = !inputs["images"].is_null();
    if (!intent_.is_null()) return has_images ? "" : "has an `intent`, so it needs `images`";
    if (has_images || !inputs["mask"].is_null()) return "needs an `intent` to take `images` or a `mask`";
    return inputs["prompt"].is_null() || inputs["prompt"] == "" ? "needs a `prompt`" : "";
  }

  Ref model_;
  Value intent_;
  Value options_;
};

}  // namespace

void add_image(Registry& registry) { registry.add_controller<Image>("ai/Image"); }

}  // namespace ebb::modules::ai
