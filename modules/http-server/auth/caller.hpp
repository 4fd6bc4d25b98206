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
  /// Among whom `id` is unique: a key's header, or a token's issuer, which may be null. No name of a
  /// resource, since an edit of the manifest must not make a caller another.
  Value realm;
  /// A key's name, or a token's subject. Null for a token that has none.
  Value id;
  /// Empty for a key.
  Value claims = Map{};
};

}  // namespace ebb::modules::http_server
