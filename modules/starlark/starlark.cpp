#include "kernel/hosts/controllers.hpp"
#include "kernel/modules.hpp"

namespace ebb::modules::starlark {
namespace {

namespace hosts = kernel::hosts;

constexpr hosts::Interpreter kStarlark{
    .language = "Starlark",
    .program = "ebb-starlark",
    .variable = "EBB_STARLARK",
    .installation = "install the package ebb-starlark, or run `make starlark` in Ebb's source",
    .comes_with_ebb = true};

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_interpreted_controller("starlark/Script", kStarlark, [](ResourceContext& ctx) {
    return hosts::make_script(ctx, kStarlark, hosts::ScriptReach::Nothing);
  });
}

}  // namespace ebb::modules::starlark
