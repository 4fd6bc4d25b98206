#include "kernel/hosts/controllers.hpp"
#include "kernel/modules.hpp"

namespace ebb::modules::javascript {

namespace hosts = kernel::hosts;

void install(kernel::Modules& modules) {
  modules.add_interpreted_controller("javascript/Script", hosts::kNode, [](ResourceContext& ctx) {
    const bool is_read_only = ctx.config()["readOnly"].flag();
    return hosts::make_script(ctx, hosts::kNode,
                              is_read_only ? hosts::ScriptReach::Nothing : hosts::ScriptReach::World);
  });
}

}  // namespace ebb::modules::javascript
