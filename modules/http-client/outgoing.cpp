#include "modules/http-client/outgoing.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "context/reporting.hpp"
#include "context/telemetry.hpp"
#include "ebb/stream.hpp"
#include "http/form.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_client {
namespace {

constexpr const char* kInvalidBody = "ERR_HTTP_BODY_INVALID";

http::Url locate(const std::string& base, const Value& url) {
  if (!url.is_string()) throw Error{"ERR_HTTP_URL_INVALID", "The request has no `url`."};
  const std::string_view text = url.as_string();
  const std::string start = to_lower_ascii(text.substr(0, 8));
  if (base.empty() || start.starts_with("http://") || start == "https://") return http::Url::parse(text);
  // Text joined straight to a bare host would become part of its name.
  const bool ends_in_host = std::ranges::count(base, '/') < 3;
  return http::Url::parse(
      fmt::format("{}{}{}", base, ends_in_host && !text.starts_with('/') ? "/" : "", text));
}

std::string method_of(const Value& written) {
  std::string method = written.is_null() ? "" : to_text(written);
  for (char& letter : method) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return method.empty() ? "GET" : method;
}

std::optional<std::string> next_bytes(const Value& stream) {
  const std::optional<Value> item = stream.object_if<Stream>()->next();
  if (!item) return std::nullopt;
  if (item->is_bytes()) return std::string{item->as_bytes()};
  if (item->is_string()) return std::string{item->as_string()};
  throw Error{kInvalidBody,
              fmt::format("A streamed body gave a {}. Encode it to bytes first.", item->type_name())};
}

Value ask(const Ref& credential, const Value& question) {
  // Fetching a token is not the change that the caller is making.
  return credential.invoke(question, InvokeContext::current().with_inside_change(false));
}

}  // namespace

Outgoing::Outgoing(const Settings& settings, Value parameters)
    : settings_{settings},
      parameters_{std::move(parameters)},
      plain_{.method = method_of(parameters_["method"]),
             .url = locate(settings.base_url, parameters_["url"]),
             .headers = settings.headers} {
  const InvokeContext& context = InvokeContext::current();
  if (const Trace& trace = context.trace()) {
    // If spans are exported, the call already has one of its own.
    plain_.headers.set("traceparent", (telemetry::exports_spans() ? trace : trace.child()).traceparent());
  }
  set_headers(plain_.headers, parameters_["headers"]);
  if (!parameters_["body"].is_null()) set_body(parameters_["body"]);
  plain_.may_resend = only_reads(plain_);
  if (context.inside_change()) {
    plain_.may_send = [context, reads = only_reads(plain_)] {
      return reads ? holds_scope(context) : may_send(context);
    };
  }
}

void Outgoing::set_body(const Value& body) {
  std::string_view natural_type = "application/octet-stream";
  if (body.object_if<Stream>()) {
    plain_.next_piece = [body] { return next_bytes(body); };
  } else if (body.is_bytes()) {
    plain_.body = body.as_bytes();
  } else if (body.is_string() && parameters_["bodyEncoding"] == Value{"base64"}) {
    plain_.body = decode_base64(body.as_string());
    if (!plain_.body) throw Error{kInvalidBody, "`bodyEncoding` is base64, but the body is not."};
  } else if (body.is_string()) {
    plain_.body = body.as_string();
    natural_type = "text/plain;charset=UTF-8";
  } else if (body.is_map() && http::media_type(plain_.headers["content-type"]) == http::kFormType) {
    plain_.body = (settings_.nests_forms_in_brackets ? http::format_form : http::format_query)(body.as_map());
  } else {
    plain_.body = to_json(body);
    natural_type = "application/json";
  }
  if (!plain_.headers.find("content-type")) plain_.headers.add("content-type", natural_type);
}

http::ClientRequest Outgoing::build(bool force_refresh) const {
  http::ClientRequest request = with_credential({});
  if (!settings_.credential) return request;
  Map query;
  for (const auto& [name, value] : parameters_["query"].is_map() ? parameters_["query"].as_map() : Map{})
    query.set(name, to_text(value));
  const Map shown{{"method", request.method},
                  {"url", request.url.text},
                  {"headers", request.headers.to_map()},
                  {"query", query}};
  return with_credential(ask(settings_.credential, Map{{"request", shown}, {"forceRefresh", force_refresh}}));
}

http::ClientRequest Outgoing::with_credential(const Value& credential) const {
  http::ClientRequest request = plain_;
  if (!credential["headers"].is_null()) {
    set_headers(request.headers, credential["headers"]);
    set_headers(request.headers, parameters_["headers"]);
  }
  Map query;
  for (const Value& layer : {credential["query"], parameters_["query"]}) {
    if (layer.is_null()) continue;
    for (const auto& [name, value] : layer.as_map()) query.set(name, value);
  }
  if (!query.empty()) {
    request.url.text += request.url.text.find('?') == std::string::npos ? '?' : '&';
    request.url.text += http::format_query(query);
  }
  return request;
}

void Outgoing::require_replayable() const {
  if (!plain_.next_piece) return;
  const std::string url = plain_.url.redacted();
  throw Error{
      "ERR_HTTP_BODY_NOT_REPLAYABLE",
      fmt::format("The body for {} is a stream, which can be sent only once. To retry, send bytes or text.",
                  url),
      {.data = Map{{"url", url}}}};
}

bool only_reads(const http::ClientRequest& request) {
  return request.method == "GET" || request.method == "HEAD" || request.method == "OPTIONS";
}

std::optional<http::ClientRequest> moved_within_origin(http::ClientRequest request,
                                                       std::string_view location) {
  http::Url url = request.url.resolve(location);
  if (request.next_piece || url.origin() != request.url.origin()) return std::nullopt;
  request.url = std::move(url);
  return request;
}

http::ClientRequest redirected(const http::ClientRequest& request, std::string_view location) {
  http::ClientRequest next{.method = request.method == "HEAD" ? "HEAD" : "GET",
                           .url = request.url.resolve(location),
                           .may_resend = request.may_resend,
                           .may_send = request.may_send};
  if (next.url.origin() == request.url.origin()) {
    next.headers = request.headers;
    next.headers.erase("content-type");
  } else if (const std::string* accept = request.headers.find("accept")) {
    next.headers.add("accept", *accept);
  }
  return next;
}

}  // namespace ebb::modules::http_client
