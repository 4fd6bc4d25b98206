// Unpredictable bytes and identifiers. Any thread may call these.
#pragma once

#include <cstdint>
#include <string>

namespace ebb {

std::string random_bytes(std::size_t count);
std::uint64_t random_uint64();
std::string uuid_v4();

}  // namespace ebb
