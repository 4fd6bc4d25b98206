// The URIs of `$id`, `$ref` and `format`.
#pragma once

#include <string>
#include <string_view>

namespace ebb::schema {

bool is_uri(std::string_view text);
bool is_uri_reference(std::string_view text);

struct Location {
  /// Without a fragment.
  std::string document;
  /// Percent-decoded, without its `#`.
  std::string fragment;
};

/// Where `reference` leads from the document `base`. Without a base, a relative reference stays as it is.
Location locate(const std::string& base, std::string_view reference);

}  // namespace ebb::schema
