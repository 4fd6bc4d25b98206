// Gives tags and `${{ }}` their meaning.
#pragma once

#include <initializer_list>
#include <string_view>

#include "manifest/workspace.hpp"

namespace ebb::manifest {

/// Parses the expressions at and below `node`, reads the files that it embeds, makes each `!ref` a Reference
/// that is yet to be resolved, and seals it. Unless `interpolate` is set, `${{ }}` is plain text.
void interpret(Workspace& workspace, Node& node, bool interpolate);

/// Interprets a Map, with `${{ }}` only under the given keys.
void interpret_under(Workspace& workspace, Node& map, std::initializer_list<std::string_view> keys);

/// Interprets a resource's document: `${{ }}` is plain text only in its `metadata`.
void interpret_resource(Workspace& workspace, Node& document);

/// Turns a node that has been reported into one that no check finds fault with again.
void discard(Node& node);

}  // namespace ebb::manifest
