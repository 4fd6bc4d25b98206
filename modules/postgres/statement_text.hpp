// What the text of a statement shows about it.
#pragma once

#include <string_view>

namespace ebb::modules::postgres {

/// True for a single query that writes nothing, unless through a function that it calls. Errs towards false.
bool looks_like_read(std::string_view sql);

}  // namespace ebb::modules::postgres
