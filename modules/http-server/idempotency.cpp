#include "modules/http-server/idempotency.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace ebb::modules::http_server {
namespace {

/// Answers as RFC 9457 says.
[[noreturn]] void report_problem(int status, std::string_view code, std::string_view detail) {
  const Map problem{{"type", "about:blank"},
                    {"title", http::reason_phrase(status)},
                    {"status", status},
                    {"code", code},
                    {"detail", detail}};
  http::Response response{.status = status, .body = to_json(problem)};
  response.headers.add("content-type", "application/problem+json");
  if (status == 409) response.headers.add("retry-after", "1");
  throw InvalidRequest{std::move(response)};
}

/// The text of a structured field's String (RFC 8941), given with its quotes.
std::optional<std::string> unquote_key(std::string_view quoted) {
  std::string key;
  for (std::size_t at = 1; at < quoted.size(); ++at) {
    if (quoted[at] == '"') return at + 1 == quoted.size() ? std::optional{key} : std::nullopt;
    if (quoted[at] == '\\') {
      ++at;
      if (at == quoted.size() || (quoted[at] != '"' && quoted[at] != '\\')) return std::nullopt;
    }
    key += quoted[at];
  }
  return std::nullopt;
}

/// A bare key has no comma, since a proxy joins two headers with one.
std::optional<std::string> parse_idempotency_key(std::string_view header) {
  if (!std::ranges::all_of(header, [](char c) { return c >= ' ' && c <= '~'; })) return std::nullopt;
  if (header.starts_with('"')) return unquote_key(header);
  if (header.find_first_of("\", ") != std::string_view::npos) return std::nullopt;
  return std::string{header};
}

// A repeat finds its first call by this, across releases, so it may never change.
std::string callers_key(const std::optional<Caller>& caller, std::string_view key) {
  if (!caller) return to_json(List{"http", key});
  return to_json(List{"http", key, caller->type, caller->realm, caller->id});
}

}  // namespace

Idempotency::Idempotency(const Config& field, const Config& handler)
    : is_required_{field.text() == "required"}, handler_{handler} {}

std::optional<std::string> Idempotency::key_of(const Visit& visit) const {
  const http::Headers& headers = visit.request().headers;
  const auto count = std::ranges::count(headers, "idempotency-key", &http::Headers::Field::name);
  if (count == 0 && !is_required_) return std::nullopt;
  if (count == 0) {
    report_problem(400, "ERR_HTTP_IDEMPOTENCY_KEY_MISSING", "This request needs an Idempotency-Key header.");
  }
  const std::optional<std::string> key = parse_idempotency_key(headers["idempotency-key"]);
  if (count > 1 || !key || key->empty() || key->size() > kLongestIdempotencyKey) {
    report_problem(400, "ERR_HTTP_IDEMPOTENCY_KEY_INVALID",
                   fmt::format("Send one Idempotency-Key, of 1 to {} printable ASCII characters. It needs "
                               "quotes if it has a blank, a comma or a quote.",
                               kLongestIdempotencyKey));
  }
  if (visit.caller && visit.caller->id.is_null()) {
    report_problem(403, "ERR_HTTP_CALLER_UNNAMED",
                   "An Idempotency-Key belongs to a caller, and this token has no `sub` to name one.");
  }
  return callers_key(visit.caller, *key);
}

Value Idempotency::invoke(std::string_view key, const Value& inputs) const {
  try {
    return handler_.invoke({key}, inputs);
  } catch (const Error& error) {
    const std::string& code = error.code();
    if (code == "EFFECT_KEY_MISMATCH") {
      report_problem(422, code, "This Idempotency-Key has been used for a different request.");
    }
    if (code == "EFFECT_KEY_BUSY") {
      report_problem(409, code, "The first request with this Idempotency-Key is still in progress.");
    }
    if (code == "EFFECT_KEY_UNSETTLED") {
      report_problem(409, code, "The first request with this Idempotency-Key failed, and is not yet undone.");
    }
    throw;
  }
}

}  // namespace ebb::modules::http_server
