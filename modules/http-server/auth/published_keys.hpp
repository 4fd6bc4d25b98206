// The keys at a JWKS URL, fetched when a token needs them. Whatever tokens come, one fetch runs at a time,
// and the next waits out a cooldown.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "ebb/config.hpp"
#include "ebb/log.hpp"
#include "http/client.hpp"
#include "io/sync.hpp"
#include "modules/http-server/auth/token_key.hpp"

namespace ebb::modules::http_server {

class PublishedKeys {
 public:
  /// From a Jwt's fields.
  PublishedKeys(const Config& config, Logger log);

  /// The keys to judge `token` by. Null if the URL is failing and no key from before fits the token.
  /// Any thread may call it. It may wait, on the current context.
  std::shared_ptr<const TokenKeys> keys_for(const Token& token);

 private:
  struct Cache {
    /// They may be used, if only because no newer ones can be had.
    bool has_key_for(const Token& token) const;

    std::shared_ptr<const TokenKeys> keys = std::make_shared<const TokenKeys>();
    io::Deadline fresh_until = io::Deadline::min();
    io::Deadline usable_until = io::Deadline::min();
    io::Deadline next_fetch = io::Deadline::min();
    bool is_failing = false;
  };

  Cache cache() const;
  void refresh_if_due();
  TokenKeys fetch();

  http::Url url_;
  std::chrono::milliseconds max_age_;
  std::chrono::milliseconds cooldown_;
  Logger log_;
  http::Client client_;
  io::Mutex fetching_;
  mutable std::mutex cache_mutex_;
  Cache cache_;
};

}  // namespace ebb::modules::http_server
