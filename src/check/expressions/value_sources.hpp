// Warns of an expression that reads what the fields which produce a variable do not give.
//
// These are warnings, because such an expression may never be evaluated, and a value may hold more than is
// declared.
#pragma once

#include <string_view>

#include "check/expressions/graph_types.hpp"
#include "manifest/diagnostic.hpp"

namespace ebb::check {

/// On a variable of an `x-telo-context`: `{sources, contract?}`. The value may come from any of `sources`,
/// and is null if none is written. Each is a list of paths, of which the first that is written counts. A path
/// starts at the map that holds the field with the context or, after a slash, at the top of the config. With
/// `contract: outputType`, the value then passes the resource's own output contract.
inline constexpr std::string_view kValueFrom = "x-ebb-value-from";

void check_value_sources(const manifest::Resource& resource, GraphTypes& types,
                         manifest::Diagnostics& diagnostics);

}  // namespace ebb::check
