// Values as they travel: JSON, in which a tag stands for what JSON lacks. See docs/protocol.md.
#pragma once

#include <memory>

#include "ebb/value.hpp"
#include "sdk/discards.hpp"

namespace ebb::sdk {

Value with_tags(const Value& value);
/// A local value is added to `released` when its last copy goes. Throws EFFECT_INVALID for a malformed tag.
Value without_tags(const Value& travelled, const std::shared_ptr<Discards>& released);

}  // namespace ebb::sdk
