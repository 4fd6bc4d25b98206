#include "ebb/controller.hpp"
#include "ebb/text.hpp"
#include "ebb/work.hpp"

namespace ebb::modules::timer {
namespace {

class Delay final : public Controller {
 public:
  Value invoke(ResourceContext&, const Value& inputs) override {
    sleep_for(parse_duration(inputs["duration"].as_string()));
    return Map{{"value", inputs["value"]}};
  }
};

}  // namespace

void install(Registry& registry) { registry.add_controller<Delay>("timer/Delay"); }

}  // namespace ebb::modules::timer
