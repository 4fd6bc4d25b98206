// The controller of ApiKey.
#pragma once

#include <string>
#include <vector>

#include "ebb/controller.hpp"
#include "modules/http-server/auth/authenticator.hpp"

namespace ebb::modules::http_server {

class ApiKey final : public Controller, public Authenticator {
 public:
  explicit ApiKey(ResourceContext& ctx);

  const Scheme& scheme() const override { return scheme_; }
  Verdict judge(std::string_view credentials) const override;

 private:
  struct Holder {
    std::string name;
    /// Digests have one size, so comparing them does not tell a key's length either.
    std::string key_digest;
  };

  const Holder* holder_of(std::string_view key_digest) const;

  Scheme scheme_;
  std::vector<Holder> holders_;
};

}  // namespace ebb::modules::http_server
