#include "modules/http-server/auth/published_keys.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ebb/context.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_server {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kFetchTimeout = 5s;
/// How long keys outlast their age while the URL fails.
constexpr std::chrono::hours kLongestOutage = 24h;
constexpr std::size_t kLargestKeySet = std::size_t{1} << 20;

Error bad_key_set(std::string problem) { return {"ERR_HTTP_JWKS_UNAVAILABLE", std::move(problem)}; }

http::Url key_set_url(const Config& field) {
  try {
    return http::Url::parse(field.text());
  } catch (const Error& error) {
    throw field.invalid(error.message());
  }
}

}  // namespace

PublishedKeys::PublishedKeys(const Config& config, Logger log)
    : url_{key_set_url(config["jwksUrl"])},
      max_age_{config["jwksMaxAge"].duration(10min)},
      cooldown_{config["jwksCooldown"].duration(10s)},
      log_{std::move(log)} {
  if (cooldown_ <= 0ms) throw config["jwksCooldown"].invalid("it must be longer than zero");
}

bool PublishedKeys::Cache::has_key_for(const Token& token) const {
  return io::Clock::now() < usable_until &&
         std::ranges::any_of(*keys, [&](const TokenKey& key) { return key.fits(token); });
}

PublishedKeys::Cache PublishedKeys::cache() const {
  const std::lock_guard lock{cache_mutex_};
  return cache_;
}

std::shared_ptr<const TokenKeys> PublishedKeys::keys_for(const Token& token) {
  const Cache before = cache();
  const bool has_key = before.has_key_for(token);
  if (has_key && io::Clock::now() < before.fresh_until) return before.keys;

  // In an outage, only the request that tries again waits to hear that it goes on.
  if (!fetching_.try_lock()) {
    if (has_key && before.is_failing) return before.keys;
    fetching_.lock(InvokeContext::current().cancellation());
  }
  const std::lock_guard lock{fetching_, std::adopt_lock};
  refresh_if_due();
  const Cache after = cache();
  return after.is_failing && !after.has_key_for(token) ? nullptr : after.keys;
}

void PublishedKeys::refresh_if_due() {
  Cache next = cache();
  if (io::Clock::now() < next.next_fetch) return;
  try {
    next = {.keys = std::make_shared<const TokenKeys>(fetch()),
            .fresh_until = io::after(max_age_),
            .usable_until = io::after(max_age_ + kLongestOutage)};
  } catch (const Error& error) {
    log_.warn("The keys at `jwksUrl` could not be fetched", error, {{"url.full", url_.redacted()}});
    next.is_failing = true;
  }
  next.next_fetch = io::after(cooldown_);
  const std::lock_guard lock{cache_mutex_};
  cache_ = std::move(next);
}

// It cannot be cancelled: other requests wait for it, and a client must not cause an outage by hanging up.
TokenKeys PublishedKeys::fetch() {
  const io::Deadline deadline = io::after(kFetchTimeout);
  http::ClientRequest request{.url = url_, .may_resend = true};
  request.headers.add("accept", "application/jwk-set+json, application/json");
  http::ClientResponse response = client_.send(std::move(request), deadline, {});
  if (response.status() != 200) throw bad_key_set(fmt::format("The answer has status {}", response.status()));
  std::string text;
  while (const std::optional<std::string> piece = response.read_piece(deadline, {})) {
    text += *piece;
    if (text.size() > kLargestKeySet) throw bad_key_set("The answer is larger than 1 MiB");
  }

  const Value listed = parse_json(without_byte_order_mark(text))["keys"];
  if (!listed.is_list()) throw bad_key_set("The answer is no key set: it has no list of `keys`");
  TokenKeys keys;
  for (const Value& jwk : listed.as_list()) {
    if (std::optional<TokenKey> key = TokenKey::of_jwk(jwk)) keys.push_back(std::move(*key));
  }
  if (keys.empty()) log_.warn("No key at `jwksUrl` is for RS256 or ES256", {{"url.full", url_.redacted()}});
  return keys;
}

}  // namespace ebb::modules::http_server
