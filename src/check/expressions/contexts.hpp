// The names that a kind's schema gives to the expressions in one of its resources.
#pragma once

#include <string_view>

#include "check/expressions/graph_types.hpp"
#include "check/structure/throws.hpp"

namespace ebb::check {

/// On a kind's schema: a schema for each field that a step which invokes it has beside `result`.
inline constexpr std::string_view kStepFields = "x-ebb-step-fields";

/// Adds the variables of `context`, which is the `x-telo-context` of `node`, and the bindings that it names.
void add_context_names(cel::Type& names, const manifest::Node& context, const manifest::Node& node,
                       const manifest::Resource& resource, GraphTypes& types);

/// The type of `steps` for the steps anywhere below `root`. Null if it has no list of steps.
const cel::Type* type_of_steps(const manifest::Node& root, const cel::Type& inputs, GraphTypes& types);

/// `error` narrowed for `entry`, an item of a list with `x-telo-catches-for`: its `data` has the fields that
/// all the codes which the entry can catch declare. Null if that cannot be told.
const cel::Type* type_of_caught_error(const manifest::Node& entry, const cel::Type& error, GraphTypes& types,
                                      ThrowsIndex& throws);

}  // namespace ebb::check
