// Reading the files that a manifest is made of.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ebb::manifest {

/// Throws Error ERR_FILE_UNREADABLE, also past kMaxFileBytes. The message starts "cannot read".
std::string read_file(const std::filesystem::path& path);

/// Drops a byte order mark, and makes every line end an LF.
std::string normalise_text(std::string text);

/// True for what an editor saves as "Unicode" or UTF-16.
bool looks_like_utf16(std::string_view bytes);

bool is_glob(std::string_view pattern);

/// The files that `pattern` matches from `directory`, sorted. `**` stands for any number of folders; it
/// skips hidden ones and node_modules.
std::vector<std::filesystem::path> expand_glob(const std::filesystem::path& directory,
                                               std::string_view pattern);

}  // namespace ebb::manifest
