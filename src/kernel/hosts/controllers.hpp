// The controllers that stand in for code in a host.
#pragma once

#include <memory>

#include "ebb/controller.hpp"
#include "kernel/hosts/launch.hpp"
#include "manifest/graph.hpp"

namespace ebb::kernel::hosts {

/// For a kind that names_controller_file(). It lives and dies with one host.
std::unique_ptr<Controller> make_file_controller(ResourceContext& ctx, const manifest::Kind& kind);

enum class ScriptReach : std::uint8_t {
  /// Ebb cannot see what it sends. Inside a change, one that returns has changed something.
  World,
  /// It changes nothing, so nothing that becomes of it leaves doubt.
  Nothing
};

/// For a resource with a `code` field. When its host has gone, it is made anew in another.
std::unique_ptr<Controller> make_script(ResourceContext& ctx, const Interpreter& interpreter,
                                        ScriptReach reach);

}  // namespace ebb::kernel::hosts
