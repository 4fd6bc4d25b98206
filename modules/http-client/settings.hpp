// What a Client and a Request say about how requests are made.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ebb/config.hpp"
#include "http/headers.hpp"
#include "kernel/retry.hpp"

namespace ebb::modules::http_client {

class Backoff {
 public:
  /// From a `retry` or `retries` field. An absent one never retries.
  Backoff() : Backoff{Config{}} {}
  explicit Backoff(const Config& config);

  std::int64_t retries() const { return policy_.retries(); }
  /// The wait after `failures` attempts, of which the last `asked` for a pause. Nothing if they are used up,
  /// or that is longer than `maxDelay` or the caller's `patience`.
  std::optional<std::chrono::milliseconds> delay(std::int64_t failures, std::chrono::milliseconds asked,
                                                 std::chrono::milliseconds patience) const;

 private:
  kernel::RetryPolicy policy_;
  std::chrono::milliseconds longest_;
  bool honours_retry_after_;
};

/// A `success` or `retryOn` field.
class Classifier {
 public:
  using Default = bool (*)(int status);

  Classifier(const Config& field, Default by_default);
  bool is_declared() const { return static_cast<bool>(formula_); }
  /// `response` is `{status, headers, body}`. Throws ERR_HTTP_CLASSIFIER_INVALID.
  bool operator()(const Value& inputs, const Value& response) const;

 private:
  std::string field_;
  Formula formula_;
  Default by_default_;
};

struct Settings {
  /// Takes over the fields that both kinds have, where `config` gives them.
  void override_with(const Config& config);

  std::string base_url;
  http::Headers headers;
  Ref credential;
  bool follows_redirects = true;
  std::chrono::milliseconds timeout = std::chrono::seconds{10};
  bool throws_on_failure = false;
  bool nests_forms_in_brackets = false;
  Backoff backoff;
};

/// Sets each member of a map, which may be null, as a header.
void set_headers(http::Headers& headers, const Value& members);

}  // namespace ebb::modules::http_client
