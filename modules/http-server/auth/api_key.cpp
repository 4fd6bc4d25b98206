#include "modules/http-server/auth/api_key.hpp"

#include <fmt/format.h>

#include "cel/functions/digest.hpp"
#include "modules/http-server/auth/secrets.hpp"

namespace ebb::modules::http_server {

ApiKey::ApiKey(ResourceContext& ctx) : scheme_{Scheme::header(ctx.config()["header"].text())} {
  for (const Config& named : ctx.config()["keys"].items()) {
    if (named.key() == "header")
      throw named.invalid("this would be taken for a key. Write `header` beside `keys`");
    for (const std::string& key : read_secrets(named)) {
      std::string key_digest = cel::digest("sha256", key);
      if (const Holder* other = holder_of(key_digest); other && other->name != named.key()) {
        throw named.invalid(
            fmt::format("'{}' has the same key, so the two cannot be told apart", other->name));
      }
      holders_.push_back({named.key(), std::move(key_digest)});
    }
  }
}

const ApiKey::Holder* ApiKey::holder_of(std::string_view key_digest) const {
  const Holder* found = nullptr;
  for (const Holder& holder : holders_) {
    if (equal_in_constant_time(holder.key_digest, key_digest)) found = &holder;
  }
  return found;
}

Verdict ApiKey::judge(std::string_view credentials) const {
  const Holder* holder = holder_of(cel::digest("sha256", credentials));
  if (!holder) return Rejected{.fault = "The API key is not known", .is_recognised = false};
  return Caller{.type = "apiKey", .realm = scheme_.header_name(), .id = holder->name};
}

}  // namespace ebb::modules::http_server
