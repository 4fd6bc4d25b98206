#include "modules/ai-openai/endpoint.hpp"

#include <fmt/format.h>

#include "kernel/host.hpp"
#include "modules/http-client/status.hpp"
#include "value/json_limits.hpp"
#include "value/text.hpp"

namespace ebb::modules::ai_openai {
namespace {

constexpr std::size_t kMostJsonValuesAndKeys = 1'000'000;
constexpr std::size_t kLongestQuote = 1000;
/// A shorter key is a placeholder for a server that wants none, and would match ordinary words.
constexpr std::size_t kShortestCensoredKey = 8;

http::Url base_url_of(ResourceContext& ctx) {
  const Config field = ctx.config()["baseUrl"];
  const std::string written = field.text();
  const std::string from_environment = kernel::Host::of(ctx).environment("OPENAI_BASE_URL").value_or("");
  const std::string_view url = trim(written.empty() ? from_environment : written);
  try {
    return http::Url::parse(url.empty() ? "https://api.openai.com/v1" : url);
  } catch (const Error& error) {
    throw field.invalid(fmt::format("{}{}", written.empty() ? "OPENAI_BASE_URL: " : "", error.message()));
  }
}

/// A query, such as Azure's `api-version`, stays at the end.
http::Url url_below(const http::Url& base, std::string_view path) {
  const std::string_view text = base.text;
  const std::size_t query = std::min(text.find('?'), text.size());
  const std::size_t end = text.substr(0, query).find_last_not_of('/') + 1;
  return http::Url::parse(fmt::format("{}{}{}", text.substr(0, end), path, text.substr(query)));
}

std::string to_snake_case(std::string_view name) {
  std::string converted;
  for (const char letter : name) {
    if (letter >= 'A' && letter <= 'Z') converted += '_';
    converted += letter;
  }
  return to_lower_ascii(converted);
}

void add_options(Map& parameters, const Value& options) {
  if (!options.is_map()) return;
  for (const auto& [name, value] : options.as_map()) parameters.set(to_snake_case(to_text(name)), value);
}

/// Servers write an error as `{error: {message}}`, as `{error: TEXT}`, or in no form at all.
std::string explanation_in(const Value& body) {
  const Value& error = body["error"].is_null() ? body : body["error"];
  const std::string text = to_text(error["message"].is_string() ? error["message"] : error);
  return std::string{cut_utf8(text, kLongestQuote)};
}

}  // namespace

Endpoint::Endpoint(ResourceContext& ctx)
    : key_{trim(ctx.config()["apiKey"].text())},
      base_{base_url_of(ctx)},
      parameters_{{"model", ctx.config()["model"].value()}} {
  add_options(parameters_, ctx.config()["options"].value());
  for (const char* field : {"model", "baseUrl", "options"}) {
    if (ctx.config()[field]) snapshot_.set(field, ctx.config()[field].value());
  }
}

Chain Endpoint::keep_connections(ResourceContext& ctx) {
  return ctx.effect("keep connections open", [this] { return Done{[this] { connections_.close_idle(); }}; });
}

Map Endpoint::parameters_with(const Value& options) const {
  Map parameters = parameters_;
  add_options(parameters, options);
  return parameters;
}

http::ClientResponse Endpoint::post(std::string_view path, std::string_view content_type, std::string body) {
  http::ClientRequest request{.method = "POST", .url = url_below(base_, path), .body = std::move(body)};
  request.headers.add("content-type", content_type);
  if (!key_.empty()) request.headers.add("authorization", "Bearer " + key_);
  return send(std::move(request));
}

http::ClientResponse Endpoint::get(std::string_view link) { return send({.url = base_.resolve(link)}); }

http::ClientResponse Endpoint::send(http::ClientRequest request) {
  const http::Url url = request.url;
  request.may_resend = true;
  http::ClientResponse response =
      connections_.send(std::move(request), io::after(kPatience), InvokeContext::current().cancellation());
  if (response.status() / 100 != 2) throw refusal(url, std::move(response));
  return response;
}

Error Endpoint::refusal(const http::Url& url, http::ClientResponse response) const {
  const int status = response.status();
  const std::string type{response.headers()["content-type"]};
  const Value body = http_client::body_for_error(without_key(read_body(std::move(response))), type);
  return {"ERR_HTTP_STATUS",
          fmt::format("HTTP {} error from {}: {}", status, url.redacted(), explanation_in(body)),
          {.data = Map{{"status", status}, {"url", url.redacted()}, {"body", body}}}};
}

std::string Endpoint::read_body(http::ClientResponse response) {
  return response.read_body(io::after(kPatience), InvokeContext::current().cancellation());
}

Value Endpoint::parse_answer(std::string_view text) const {
  Value answer;
  try {
    answer = parse_json_within(repair_utf8(without_byte_order_mark(text)), kMostJsonValuesAndKeys);
  } catch (const Error& error) {
    throw bad_answer("cannot be read as JSON: " + error.message());
  }
  if (!answer.is_map()) throw bad_answer("is not a JSON object");
  if (answer["error"].is_null()) return answer;
  // Censored first, or the cut could leave half of the key.
  throw bad_answer("reports an error: " + explanation_in(parse_json(without_key(to_json(answer)))));
}

Error Endpoint::bad_answer(std::string_view fault) const {
  return {"ERR_OPENAI_RESPONSE", fmt::format("the answer from {} {}", base_.redacted(), without_key(fault))};
}

// A server may quote the key that it refuses, and not every key comes from `secrets`.
std::string Endpoint::without_key(std::string_view text) const {
  if (key_.size() < kShortestCensoredKey) return std::string{text};
  std::string censored;
  for (std::size_t at = text.find(key_); at != std::string_view::npos; at = text.find(key_)) {
    censored.append(text.substr(0, at)).append("[redacted]");
    text.remove_prefix(at + key_.size());
  }
  return censored.append(text);
}

}  // namespace ebb::modules::ai_openai
