// What the controllers of ApiKey and Jwt implement, to stand in the `auth` of a mount or a route.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "ebb/value.hpp"
#include "http/exchange.hpp"
#include "modules/http-server/auth/caller.hpp"

namespace ebb::modules::http_server {

/// Where a request carries its credentials.
class Scheme {
 public:
  /// `name` is for OpenAPI: schemes of one name must be the same.
  static Scheme bearer(std::string name, std::string_view format = {});
  static Scheme header(std::string_view header);

  const std::string& name() const { return name_; }
  /// In lower case.
  const std::string& header_name() const { return header_; }
  /// OpenAPI's Security Scheme Object.
  const Value& description() const { return description_; }

  /// Nothing if the request has none of this scheme.
  std::optional<std::string> credentials_in(const http::Headers& headers) const;
  /// For WWW-Authenticate. `fault` is empty if there were no credentials.
  std::string challenge(std::string_view fault) const;

 private:
  Scheme(std::string name, std::string header, Value description);
  bool is_bearer() const { return header_ == "authorization"; }

  std::string name_;
  std::string header_;
  Value description_;
};

/// The credentials are not good.
struct Rejected {
  /// A fixed sentence without double quotes, which the client is told. Empty if there are no credentials.
  std::string_view fault;
  /// They are meant for this authenticator, so its fault says more than that of another.
  bool is_recognised = true;
};

/// The credentials cannot be judged now, through no fault of the client.
struct Undecided {};

using Verdict = std::variant<Caller, Rejected, Undecided>;

class Authenticator {
 public:
  virtual const Scheme& scheme() const = 0;
  /// Any thread may call it. It may wait, on the current context.
  virtual Verdict judge(std::string_view credentials) const = 0;

 protected:
  ~Authenticator() = default;
};

}  // namespace ebb::modules::http_server
