// Hashes by OpenSSL's names for them, such as "sha256". Results are raw bytes, or empty for an unknown name.
#pragma once

#include <string>
#include <string_view>

namespace ebb::cel {

std::string digest(const char* algorithm, std::string_view message);
std::string keyed_digest(const char* algorithm, std::string_view key, std::string_view message);

}  // namespace ebb::cel
