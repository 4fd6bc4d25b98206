// How a journal names what a step calls. Neither name holds a path or a position, so a run survives a move
// of its manifest. Both are stored: never change one.
#pragma once

#include <string>
#include <string_view>

#include "manifest/graph.hpp"

namespace ebb::kernel {

// `name` is the instance's, which in a template differs from the declaration's.

/// The `target` of a step that has ended.
inline std::string target_in_journal(const manifest::Resource& declared, std::string_view name) {
  const std::string& kind = declared.kind->canonical_name;
  return declared.origin ? "an inline " + kind : kind + " '" + std::string{name} + "'";
}

/// The `calls` of a step's inputs. It names an inline resource too, since the ledger finds the boundary or
/// the action of a step in hand again by that name.
inline std::string callee_in_journal(const manifest::Resource& declared, std::string_view name) {
  return declared.kind->canonical_name + " '" + std::string{name} + "'";
}

}  // namespace ebb::kernel
