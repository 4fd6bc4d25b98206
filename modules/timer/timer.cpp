#include "io/fiber.hpp"
#include "kernel/modules.hpp"
#include "value/text.hpp"

namespace ebb::modules::timer {
namespace {

class Delay final : public Controller {
 public:
  Value invoke(ResourceContext&, const Value& inputs) override {
    io::sleep_for(parse_duration(inputs["duration"].as_string()), InvokeContext::current().cancellation());
    return Map{{"value", inputs["value"]}};
  }
};

}  // namespace

void install(kernel::Modules& modules) { modules.add_controller<Delay>("timer/Delay"); }

}  // namespace ebb::modules::timer
