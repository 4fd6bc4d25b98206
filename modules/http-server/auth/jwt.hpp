// The controller of Jwt.
#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "ebb/controller.hpp"
#include "modules/http-server/auth/authenticator.hpp"
#include "modules/http-server/auth/published_keys.hpp"

namespace ebb::modules::http_server {

class Jwt final : public Controller, public Authenticator {
 public:
  explicit Jwt(ResourceContext& ctx);

  const Scheme& scheme() const override { return scheme_; }
  Verdict judge(std::string_view credentials) const override;

 private:
  std::optional<Rejected> check_header(const Value& header) const;
  std::optional<Rejected> check_claims(const Value& claims) const;
  bool is_among_audience(const Value& claim) const;

  Scheme scheme_ = Scheme::bearer("jwt", "JWT");
  /// Null if any will do.
  Value issuer_;
  List audiences_;
  List algorithms_;
  std::chrono::duration<double> clock_tolerance_;
  // It has one of these two.
  std::shared_ptr<const TokenKeys> given_keys_;
  std::unique_ptr<PublishedKeys> published_keys_;
};

}  // namespace ebb::modules::http_server
