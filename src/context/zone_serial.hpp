#pragma once

#include <cstdint>

#include "ebb/zone.hpp"

namespace ebb {

/// Of an entry that came from a context. Unlike its address, no later zone has it.
std::uint64_t serial_of(const ZoneEntry& entry);

}  // namespace ebb
