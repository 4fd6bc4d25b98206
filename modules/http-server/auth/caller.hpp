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
  /// Among whom `id` is unique: the issuer that was required, or else the name of the resource that judged.
  std::string_view realm;
  /// A key's name, or a token's subject. Null for a token that has none.
  Value id;
  /// Empty for a key.
  Value claims = Map{};
};

}  // namespace ebb::modules::http_server
