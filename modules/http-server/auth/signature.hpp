// A route's `signature`: the HMAC by which the sender of a webhook vouches for its body.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/config.hpp"
#include "modules/http-server/auth/signature_forms.hpp"
#include "modules/http-server/visit.hpp"

namespace ebb::modules::http_server {

class Signature {
 public:
  explicit Signature(const Config& config);

  /// Reads the body, and does not parse it. Throws an http::Refusal, with 401 if it is not well signed.
  void verify(Visit& visit) const;
  /// Null if the form has none, or the request gives none.
  Value event_id(const http::Headers& headers, const Value& parsed_body) const;

 private:
  bool is_recent(std::string_view timestamp) const;
  bool is_signed(const SignatureForm::Claim& claim, std::string_view body) const;

  SignatureForm form_;
  std::vector<std::string> keys_;
  std::chrono::milliseconds tolerance_;
};

}  // namespace ebb::modules::http_server
