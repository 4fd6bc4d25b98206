#pragma once

#include <string>

#include "manifest/source.hpp"

namespace ebb::kernel {

/// `file:line:column` for an error at run time. Its message may reach a client, so the file is named from
/// the application's folder, or from a library's with that folder's name, and never by its whole path.
std::string place_of(const manifest::Position& position);
/// The file alone, which the position must have.
std::string file_of(const manifest::Position& position);

}  // namespace ebb::kernel
