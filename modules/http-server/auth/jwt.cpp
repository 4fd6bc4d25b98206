#include "modules/http-server/auth/jwt.hpp"

#include <algorithm>

#include "modules/http-server/auth/secrets.hpp"

namespace ebb::modules::http_server {
namespace {

/// RFC 7518 wants a key as long as the hash.
constexpr std::size_t kShortestTokenSecret = 32;
/// libjose takes no longer one.
constexpr std::size_t kLongestTokenSecret = 1024;

List one_or_more(const Value& value) {
  if (value.is_list()) return value.as_list();
  return value.is_null() ? List{} : List{value};
}

TokenKeys read_secret_keys(const Config& field) {
  TokenKeys keys;
  for (const std::string& secret : read_secrets(field, kShortestTokenSecret)) {
    if (secret.starts_with("-----BEGIN")) {
      throw field.invalid("this is a key in PEM, with which anyone who knows it could sign. Use `publicKey`");
    }
    if (secret.size() > kLongestTokenSecret) throw field.invalid("the secret is longer than 1024 bytes");
    keys.push_back(TokenKey::of_secret(secret));
  }
  return keys;
}

TokenKeys read_public_keys(const Config& field) {
  TokenKeys keys;
  for (const Config& item : field.is_list() ? field.items() : std::vector{field}) {
    std::optional<TokenKey> key = TokenKey::of_pem(item.text());
    if (!key) {
      throw item.invalid(
          "expected the lines from `-----BEGIN PUBLIC KEY-----` on, of an RSA key of at least 2048 bits or "
          "of a key on the curve P-256");
    }
    keys.push_back(std::move(*key));
  }
  return keys;
}

}  // namespace

Jwt::Jwt(ResourceContext& ctx)
    : issuer_{ctx.config()["issuer"].value()},
      audiences_(one_or_more(ctx.config()["audience"].value())),
      algorithms_(ctx.config()["secret"] ? List{"HS256"} : List{"RS256", "ES256"}),
      clock_tolerance_{ctx.config()["clockTolerance"].duration()} {
  libjose::load();
  const Config& config = ctx.config();
  if (config["issuer"] && config["issuer"].text().empty()) throw config["issuer"].invalid("it is empty");
  if (config["jwksUrl"]) {
    published_keys_ = std::make_unique<PublishedKeys>(config, ctx.log());
  } else {
    given_keys_ = std::make_shared<const TokenKeys>(config["secret"] ? read_secret_keys(config["secret"])
                                                                     : read_public_keys(config["publicKey"]));
  }
}

Verdict Jwt::judge(std::string_view credentials) const {
  const std::optional<Token> token = Token::parse(credentials);
  if (!token) return Rejected{.fault = "The token is not a signed JWT", .is_recognised = false};
  if (!issuer_.is_null() && token->claims["iss"] != issuer_) {
    return Rejected{.fault = "The token is from another issuer", .is_recognised = false};
  }
  // What can be refused without keys causes no fetch, and is refused in an outage too.
  if (const auto rejected = check_header(token->header)) return *rejected;
  if (const auto rejected = check_claims(token->claims)) return *rejected;

  const std::shared_ptr<const TokenKeys> keys = given_keys_ ? given_keys_ : published_keys_->keys_for(*token);
  if (!keys) return Undecided{};
  if (std::ranges::none_of(*keys, [&](const TokenKey& key) { return key.verifies(*token); })) {
    return Rejected{"The token is not signed by a known key"};
  }
  const Value& subject = token->claims["sub"];
  return Caller{.type = "jwt",
                .realm = token->claims["iss"],
                .id = subject == Value{""} ? Value{} : subject,
                .claims = token->claims};
}

std::optional<Rejected> Jwt::check_header(const Value& header) const {
  if (std::ranges::count(algorithms_, header["alg"]) == 0) {
    return Rejected{"The token's algorithm is not accepted"};
  }
  if (header.as_map().contains("crit")) return Rejected{"The token needs an extension that is not supported"};
  return std::nullopt;
}

std::optional<Rejected> Jwt::check_claims(const Value& claims) const {
  if (!is_among_audience(claims["aud"])) return Rejected{"The token is for another audience"};
  if (!claims["sub"].is_null() && !claims["sub"].is_string())
    return Rejected{"The token's subject is not text"};

  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  const Value& expiry = claims["exp"];
  const Value& start = claims["nbf"];
  if (!expiry.is_number()) return Rejected{"The token has no time of expiry"};
  if ((now - clock_tolerance_).count() >= expiry.as_double()) return Rejected{"The token has expired"};
  if (!start.is_null() && (!start.is_number() || (now + clock_tolerance_).count() < start.as_double())) {
    return Rejected{"The token is not valid yet"};
  }
  return std::nullopt;
}

// As RFC 7519 says, a token that names an audience is not for a server that names none.
bool Jwt::is_among_audience(const Value& claim) const {
  if (audiences_.empty()) return claim.is_null();
  const List named = one_or_more(claim);
  return std::ranges::find_first_of(named, audiences_) != named.end();
}

}  // namespace ebb::modules::http_server
