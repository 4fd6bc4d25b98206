#include "modules/http-client/call.hpp"

#include <fmt/format.h>

#include "ebb/stream.hpp"
#include "io/fiber.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_client {
namespace {

constexpr int kMaxRedirects = 5;
constexpr std::string_view kStatusCode = "ERR_HTTP_STATUS";

bool leaves_doubt(int status) { return status == 408 || status >= 500; }

bool is_refusal(int status) { return status >= 400 && !leaves_doubt(status); }

bool is_network_failure(const Error& error) {
  const std::string& code = error.code();
  return code == "TIMEOUT" || code == "CONNECTION_REFUSED" || code == "DNS_RESOLUTION_FAILED" ||
         code == "SSL_ERROR" || code == "ERR_OUT_OF_DESCRIPTORS";
}

Value response_value(const http::ClientResponse& response, Value body) {
  return Map{
      {"status", response.status()}, {"headers", response.headers().to_map()}, {"body", std::move(body)}};
}

Value body_as_stream(http::ClientResponse response) {
  return make_stream([unread = std::make_shared<http::ClientResponse>(std::move(response))] {
    const auto piece = unread->read_piece(io::kNoDeadline, InvokeContext::current().cancellation());
    return piece ? std::optional{Value::bytes(*piece)} : std::nullopt;
  });
}

double seconds(std::chrono::duration<double> length) { return length.count(); }

}  // namespace

Call::Call(const CallRules& rules, http::Client& connections, const Value& inputs, const Value& parameters)
    : rules_{rules},
      connections_{connections},
      inputs_{inputs},
      outgoing_{rules.settings, parameters},
      response_type_{parameters["responseType"].as_string()} {}

Value Call::perform() {
  try {
    return answer_caller();
  } catch (const Error& error) {
    const bool judged = error.code() == kStatusCode && !maybe_changed_before_last_send_;
    if (judged || !maybe_changed_ || error.in_doubt()) throw;
    throw Error{
        error.code(), error.message(), {.data = error.data(), .cause = error.cause(), .in_doubt = true}};
  }
}

Value Call::answer_caller() {
  if (rules_.settings.backoff.retries() > 0) outgoing_.require_replayable();
  request_ = outgoing_.build(false);
  Answer answer = send_with_retries(request_);
  if (answer.status == 401 && rules_.settings.credential && may_repeat()) {
    outgoing_.require_replayable();
    log(LogLevel::Info, "The credential was rejected; asking for a fresh one", {});
    request_ = outgoing_.build(true);
    answer = send_with_retries(request_);
  }

  if (!answer.succeeded && (rules_.settings.throws_on_failure || context_.inside_change())) {
    const std::string url = request_.url.redacted();
    throw Error{
        std::string{kStatusCode},
        fmt::format("HTTP {} error from {}", answer.status, url),
        {.data = Map{{"status", answer.status}, {"url", url}}, .in_doubt = leaves_doubt(answer.status)}};
  }
  if (!answer.unread) return answer.response;
  Map streamed = answer.response.as_map();
  streamed.set("body", body_as_stream(std::move(*answer.unread)));
  return streamed;
}

Call::Answer Call::send_with_retries(const http::ClientRequest& request) {
  const Backoff& backoff = rules_.settings.backoff;
  for (std::int64_t attempt = 1;; ++attempt) {
    std::optional<std::chrono::milliseconds> delay;
    Map attributes{{"http.request.resend_count", attempt}};
    try {
      Answer answer = send_once(request);
      if (answer.succeeded || !may_repeat()) return answer;
      const Value& retry_after = answer.response["headers"]["retry-after"];
      delay = backoff.delay(attempt, retry_after.is_null() ? "" : retry_after.as_string());
      if (!delay || !rules_.is_retryable(inputs_, answer.response)) return answer;
      attributes.set("http.response.status_code", answer.status);
    } catch (const Error& error) {
      maybe_changed_ = maybe_changed_ || error.in_doubt();
      delay = backoff.delay(attempt, "");
      if (!delay || !is_network_failure(error) || !may_repeat()) throw;
      attributes.set("error.type", error.code());
    }
    attributes.set("http.request.resend_delay", seconds(*delay));
    log(LogLevel::Warn, "The request failed; trying again", std::move(attributes));
    io::sleep_for(*delay, context_.cancellation());
  }
}

Call::Answer Call::send_once(http::ClientRequest request) {
  const io::Deadline started = io::Clock::now();
  const io::Deadline deadline = io::after(rules_.settings.timeout);
  for (int redirects = 0;; ++redirects) {
    maybe_changed_before_last_send_ = maybe_changed_;
    http::ClientResponse response = connections_.send(request, deadline, context_.cancellation());
    const int status = response.status();
    maybe_changed_ = maybe_changed_ || !is_refusal(status);

    const std::string* location = response.headers().find("location");
    const bool may_follow = location && rules_.settings.follows_redirects && redirects < kMaxRedirects;
    if ((status == 301 || status == 302) && may_follow &&
        !rules_.is_success(inputs_, response_value(response, {}))) {
      request = redirected(request, *location);
      continue;
    }

    const bool streamed = response_type_ == "stream";
    Answer answer{status, response_value(response, streamed ? Value{} : read_body(response, deadline))};
    answer.succeeded = rules_.is_success(inputs_, answer.response);
    if (streamed) answer.unread = std::move(response);
    if (rules_.log.enabled(LogLevel::Debug)) {
      log(LogLevel::Debug, "Request completed",
          {{"http.response.status_code", status},
           {"http.client.request.duration", seconds(io::Clock::now() - started)}});
    }
    return answer;
  }
}

Value Call::read_body(http::ClientResponse& response, io::Deadline deadline) const {
  const std::string bytes = response.read_body(deadline, context_.cancellation());
  if (response_type_ == "bytes") return Value::bytes(bytes);
  const std::string text = repair_utf8(http::without_byte_order_mark(bytes));
  if (response_type_ == "text" ||
      http::media_type(response.headers()["content-type"]) != "application/json") {
    return text;
  }
  try {
    return text.empty() ? Value{} : parse_json(text);
  } catch (const Error& error) {
    if (response.status() >= 400) return text;  // a gateway's error page must not hide its status
    throw Error{error.code(), fmt::format("The response from {} is not the JSON that it claims to be: {}",
                                          request_.url.redacted(), error.message())};
  }
}

void Call::log(LogLevel level, std::string_view message, Map attributes) const {
  attributes.set("http.request.method", request_.method);
  attributes.set("url.scheme", request_.url.scheme);
  attributes.set("server.address", request_.url.host);
  if (request_.url.port != 0) attributes.set("server.port", request_.url.port);
  attributes.set("url.path", request_.url.path);
  rules_.log.log(level, message, attributes);
}

}  // namespace ebb::modules::http_client
