#include "modules/http-server/auth/requirement.hpp"

#include <algorithm>
#include <list>

#include <fmt/format.h>

namespace ebb::modules::http_server {
namespace {

struct Objection {
  const Scheme* scheme;
  Rejected reason;
};

/// Challenges once for each header, with the most telling fault that was found in it.
[[noreturn]] void refuse_caller(Visit& visit, std::list<Objection> objections) {
  objections.sort([](const Objection& left, const Objection& right) {
    return left.reason.is_recognised && !right.reason.is_recognised;
  });
  std::vector<std::string_view> headers;
  std::vector<std::string> challenges;
  std::string_view first_fault;
  for (const auto& [scheme, reason] : objections) {
    if (std::ranges::count(headers, scheme->header_name()) > 0) continue;
    headers.emplace_back(scheme->header_name());
    challenges.push_back(scheme->challenge(reason.fault));
    if (first_fault.empty()) first_fault = reason.fault;
  }
  visit.common_headers.set("www-authenticate", fmt::to_string(fmt::join(challenges, ", ")));
  if (first_fault.empty()) {
    throw http::Refusal{401, "The request has no credentials", "ERR_HTTP_CREDENTIALS_MISSING"};
  }
  throw http::Refusal{401, std::string{first_fault}, "ERR_HTTP_CREDENTIALS_INVALID"};
}

}  // namespace

Requirement::Requirement(const Config& auth) {
  if (!auth) return;
  for (const Config& choice : auth.is_list() ? auth.items() : std::vector{auth}) {
    const Ref authenticator = choice.ref();
    if (!authenticator) throw choice.invalid("expected an ApiKey or a Jwt. To require nothing, write `[]`");
    authenticators_.push_back(&authenticator.as<Authenticator>());
  }
}

void Requirement::admit(Visit& visit) const {
  if (is_open()) return;
  std::list<Objection> objections;
  bool is_undecided = false;
  for (const Authenticator* authenticator : authenticators_) {
    const Scheme& scheme = authenticator->scheme();
    const std::optional<std::string> credentials = scheme.credentials_in(visit.request().headers);
    Verdict verdict = credentials ? authenticator->judge(*credentials) : Rejected{};
    if (Caller* caller = std::get_if<Caller>(&verdict)) return let_in(visit, std::move(*caller));
    if (const Rejected* rejected = std::get_if<Rejected>(&verdict)) {
      objections.push_back({&scheme, *rejected});
    } else {
      is_undecided = true;
    }
  }
  if (!is_undecided) refuse_caller(visit, std::move(objections));
  visit.common_headers.set("retry-after", "5");
  throw http::Refusal{503, "The keys of the token's issuer cannot be fetched. Try again shortly.",
                      "ERR_HTTP_JWKS_UNAVAILABLE"};
}

void Requirement::let_in(Visit& visit, Caller caller) const {
  visit.caller = std::move(caller);
  for (const Authenticator* authenticator : authenticators_) {
    visit.secret_headers.emplace_back(authenticator->scheme().header_name());
  }
  // A shared cache knows that Authorization makes a response private, but not that another header does.
  visit.common_headers.set("cache-control", "private");
}

}  // namespace ebb::modules::http_server
