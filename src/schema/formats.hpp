// What `format` asks of a string.
#pragma once

#include <string_view>

namespace ebb::schema {

struct Format {
  std::string_view name;
  bool (*accepts)(std::string_view text);
};

/// Null for a format that is only an annotation.
const Format* find_format(std::string_view name);

}  // namespace ebb::schema
