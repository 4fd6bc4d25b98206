// libjose, which verifies the signatures of tokens. It is loaded only by a manifest that has a Jwt.
#pragma once

#include <memory>

#include "ebb/value.hpp"

struct json_t;

namespace ebb::modules::http_server::libjose {

/// JSON as the library holds it. Any thread may read it.
using Json = std::shared_ptr<const json_t>;

/// The first call reads the disk. Throws ERR_HTTP_JWT_UNAVAILABLE if the library is missing.
void load();
Json json_of(const Value& value);
/// The library takes the algorithm from the token's header, and its comparison with the key's `alg` lets
/// some others pass. So the caller must have checked it.
bool verifies(const Json& flattened_token, const Json& key);

}  // namespace ebb::modules::http_server::libjose
