// The `auth` of a mount or a route: the authenticators of which a request must satisfy one.
#pragma once

#include <span>
#include <vector>

#include "ebb/config.hpp"
#include "modules/http-server/auth/authenticator.hpp"
#include "modules/http-server/visit.hpp"

namespace ebb::modules::http_server {

class Requirement {
 public:
  /// `auth` is one authenticator or a list. If it is absent or empty, nothing is required.
  explicit Requirement(const Config& auth);

  bool is_open() const { return authenticators_.empty(); }
  std::span<const Authenticator* const> authenticators() const { return authenticators_; }
  /// Sets the visit's caller, and keeps the credentials from its handler. Reads nothing of the body.
  /// Throws an http::Refusal: 401, or 503 if the credentials cannot be judged.
  void admit(Visit& visit) const;

 private:
  void let_in(Visit& visit, Caller caller) const;

  std::vector<const Authenticator*> authenticators_;
};

}  // namespace ebb::modules::http_server
