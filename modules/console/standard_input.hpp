// The process's standard input, line by line.
#pragma once

#include <string>

#include "ebb/cancellation.hpp"

namespace ebb::modules::console {

/// The next line, without its LF or CRLF. Callers take turns. Throws ERR_END_OF_INPUT or ERR_LINE_TOO_LONG.
std::string read_input_line(const CancellationToken& cancellation);

}  // namespace ebb::modules::console
