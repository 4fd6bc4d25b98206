// What `ebb check` finds in servers and their mounts, beyond their schemas.
#pragma once

#include "manifest/load.hpp"

namespace ebb::modules::http_server {

/// Malformed paths, and routes that match the same requests.
void check_routes(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// An `auth` or a `signature` where it has no effect. Other unknown fields there get only a warning, but
/// these would leave a server open.
void check_guards(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);

}  // namespace ebb::modules::http_server
