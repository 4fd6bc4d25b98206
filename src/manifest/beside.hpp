// A graph that is built from something other than files, and shares the built-in modules of another.
#pragma once

#include <functional>
#include <string_view>

#include "manifest/binder.hpp"
#include "manifest/load.hpp"

namespace ebb::manifest {

/// Takes `ebb:NAME`. Throws if there is no such module, and gives null after a fatal diagnostic.
using BuiltinLoader = std::function<const Module*(std::string_view source)>;
using GraphBuilder = std::function<void(Workspace&, Binder&, const BuiltinLoader&)>;

/// `running` must outlast the result, whose `modules` are Telo's own and those that `running` lacks.
Loaded load_beside(const Graph& running, const Catalogue& catalogue, const GraphBuilder& build);

}  // namespace ebb::manifest
