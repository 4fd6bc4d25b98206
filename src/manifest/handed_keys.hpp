// The two annotations by which a trigger hands its handler a key. kernel/keyed.hpp shows their use.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "manifest/graph.hpp"

namespace ebb::manifest {

/// On a trigger's reference: `true`, or the name of the field beside it that asks for a key.
inline constexpr std::string_view kHandsKey = "x-ebb-hands-key";
/// At the root of a handler's schema: `{insteadOf, tunedBy?}`. The first names the field that would give it a
/// key of its own, and the second one that means nothing without a key.
inline constexpr std::string_view kTakesKey = "x-ebb-takes-key";

/// Whether the trigger that holds the reference `slot` hands a key through it. Nothing if an expression
/// decides.
std::optional<bool> hands_key(const Node& slot);

/// Why `handler` cannot be handed a key, and what to write instead. Nothing if it can.
std::optional<std::string> why_key_is_refused(const Resource& handler);

}  // namespace ebb::manifest
