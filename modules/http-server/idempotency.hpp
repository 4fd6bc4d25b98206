// A route's `idempotencyKey`: from the Idempotency-Key header to its handler's key, and back from the
// ledger's errors to the statuses of draft-ietf-httpapi-idempotency-key-header.
#pragma once

#include <optional>
#include <string>

#include "ebb/config.hpp"
#include "kernel/keyed.hpp"
#include "modules/http-server/visit.hpp"

namespace ebb::modules::http_server {

inline constexpr std::size_t kLongestIdempotencyKey = 255;

class Idempotency {
 public:
  Idempotency(const Config& field, const Config& handler);

  /// The request's key, made the caller's own. Nothing if it has none and needs none. Throws InvalidRequest.
  std::optional<std::string> key_of(const Visit& visit) const;
  /// Throws InvalidRequest if the key is in use, or was used with other inputs.
  Value invoke(std::string_view key, const Value& inputs) const;

 private:
  bool is_required_;
  kernel::KeyedRef handler_;
};

}  // namespace ebb::modules::http_server
