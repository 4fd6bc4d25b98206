// Who sent a request, as its credentials have proved.
#pragma once

#include <string>
#include <string_view>

#include "ebb/value.hpp"

namespace ebb::modules::http_server {

struct Caller {
  /// What CEL sees as `request.caller`.
  Value to_value() const { return Map{{"type", type}, {"id", id}, {"claims", claims}}; }

  /// "jwt" or "apiKey".
  std::string_view type;
  /// A key's name, or a token's subject. Null for a token that has none.
  Value id;
  /// Empty for a key.
  Value claims = Map{};
};

}  // namespace ebb::modules::http_server
