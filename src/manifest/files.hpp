// Reading the files that a manifest is made of.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ebb::manifest {

/// Throws Error ERR_FILE_UNREADABLE, also past kMaxFileBytes. The message starts "cannot read".
std::string read_file(const std::filesystem::path& path);

/// Drops a byte order mark, and makes every line end an LF.
std::string normalise_text(std::string text);

/// True for what an editor saves as "Unicode" or UTF-16.
bool looks_like_utf16(std::string_view bytes);

}  // namespace ebb::manifest
