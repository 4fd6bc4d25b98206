#include "modules/http-client/call.hpp"

#include <fmt/format.h>

#include "context/reporting.hpp"
#include "ebb/stream.hpp"
#include "io/fiber.hpp"
#include "modules/http-client/status.hpp"
#include "value/json_limits.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_client {
namespace {

constexpr std::size_t kMaxJsonValuesAndKeys = 8'000'000;

constexpr int kMaxRedirects = 5;

bool is_network_failure(const Error& error) {
  const std::string& code = error.code();
  return code == "TIMEOUT" || code == "CONNECTION_REFUSED" || code == "DNS_RESOLUTION_FAILED" ||
         code == "SSL_ERROR" || code == "ERR_OUT_OF_DESCRIPTORS";
}

Value response_value(const http::ClientResponse& response, Value body) {
  Map value{
      {"status", response.status()}, {"headers", response.headers().to_map()}, {"body", std::move(body)}};
  // A cookie may hold commas, so these cannot be told apart once they are joined.
  List cookies;
  for (const auto& [name, line] : response.headers()) {
    if (name == "set-cookie") cookies.push_back(repair_utf8(line));
  }
  if (!cookies.empty()) value.set("setCookies", std::move(cookies));
  return value;
}

/// A failure to read it says no more about the request than its status did.
Value body_as_stream(http::ClientResponse response, bool maybe_changed) {
  return make_stream([unread = std::make_shared<http::ClientResponse>(std::move(response)), maybe_changed] {
    try {
      const auto piece = unread->read_piece(io::kNoDeadline, InvokeContext::current().cancellation());
      return piece ? std::optional{Value::bytes(*piece)} : std::nullopt;
    } catch (const Error& error) {
      if (maybe_changed) throw;
      throw_unsent({error.code(), error.message(), {.data = error.data()}});
    }
  });
}

/// What comes of a streamed body in time, and enough of it to see a secret that the cut would split.
std::string start_of_body(http::ClientResponse& response, io::Deadline deadline) {
  std::string bytes;
  try {
    while (bytes.size() < 2 * kMaxErrorBodyBytes) {
      const auto piece = response.read_piece(deadline, InvokeContext::current().cancellation());
      if (!piece) break;
      bytes += *piece;
    }
  } catch (const Error&) {
    // ignored: the status is the failure to report
  }
  return bytes;
}

Error unreadable_json(const Error& error, const http::Url& url) {
  const bool is_json = is_json_too_large(error) || is_json_too_deep(error);
  return {is_json_too_large(error) ? "ERR_HTTP_RESPONSE_TOO_LARGE" : error.code(),
          fmt::format("The response from {} {}: {}", url.redacted(),
                      is_json ? "cannot be read" : "is not the JSON that it claims to be", error.message())};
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
    Value response = answer_caller();
    report_answer(mark_, retry_after_);
    return response;
  } catch (const Error& error) {
    const bool says_it_all = !accepted_ && error.in_doubt() == maybe_changed_;
    const std::exception_ptr failure =
        says_it_all ? std::current_exception() : std::make_exception_ptr(as_failure_of_call(error));
    span_.fail(failure);
    report_failure(failure, maybe_changed_ ? Mark::InDoubt : Mark::None, retry_after_);
    std::rethrow_exception(failure);
  }
}

/// In doubt exactly if this request may have changed something, whatever a read or a credential said.
Error Call::as_failure_of_call(const Error& error) const {
  Value data = error.data();
  if (data.is_map() || (accepted_ && data.is_null())) {
    Map members = data.is_null() ? Map{} : data.as_map();
    members.erase(kernel::kAlreadyApplied);
    if (accepted_) members.set(kernel::kAlreadyApplied, true);
    data = std::move(members);
  }
  const bool keeps_cause = maybe_changed_ || !error.in_doubt();
  return {error.code(),
          error.message(),
          {.data = data, .cause = keeps_cause ? error.cause() : nullptr, .in_doubt = maybe_changed_}};
}

Value Call::answer_caller() {
  if (rules_.settings.backoff.retries() > 0) outgoing_.require_replayable();
  request_ = outgoing_.build(false);
  if (span_) describe_request();
  Answer answer = send_with_retries();
  if (answer.status == 401 && rules_.settings.credential && may_repeat()) {
    RetryGate{context_}.token().throw_if_cancelled();
    outgoing_.require_replayable();
    log(LogLevel::Info, "The credential was rejected; asking for a fresh one", {});
    request_ = outgoing_.build(true);
    answer = send_with_retries();
  }

  span_.set("http.response.status_code", answer.status);
  if (span_ && !answer.succeeded) span_.fail(std::to_string(answer.status));
  if (!answer.succeeded && (rules_.settings.throws_on_failure || context_.inside_change()))
    throw status_error(answer);
  if (answer.succeeded) retry_after_.reset();
  if (!answer.unread) return answer.response;
  Map streamed = answer.response.as_map();
  streamed.set("body", body_as_stream(std::move(*answer.unread), maybe_changed_));
  return streamed;
}

Error Call::status_error(Answer& answer) const {
  if (answer.unread) answer.bytes = start_of_body(*answer.unread, io::after(rules_.settings.timeout));
  const Value& type = answer.response["headers"]["content-type"];
  const std::string url = request_.url.redacted();
  return {"ERR_HTTP_STATUS",
          fmt::format("HTTP {} error from {}", answer.status, url),
          {.data = Map{{"status", answer.status},
                       {"url", url},
                       {"body", body_for_error(answer.bytes, type.is_null() ? "" : type.as_string())}}}};
}

Call::Answer Call::send_with_retries() {
  for (std::int64_t attempt = 1;; ++attempt) {
    std::optional<std::chrono::milliseconds> delay;
    Map attributes{{"http.request.resend_count", attempt}};
    try {
      Answer answer = send_once();
      if (!answer.succeeded) delay = delay_after(attempt);
      if (!delay || !rules_.is_retryable(inputs_, answer.response)) return answer;
      attributes.set("http.response.status_code", answer.status);
    } catch (const Error& error) {
      delay = delay_after(attempt);
      if (!delay || !is_network_failure(error)) throw;
      attributes.set("error.type", error.code());
    }
    attributes.set("http.request.resend_delay", seconds(*delay));
    log(LogLevel::Warn, "The request failed; trying again", std::move(attributes));
    io::sleep_for(*delay, RetryGate{context_}.token());
  }
}

std::optional<std::chrono::milliseconds> Call::delay_after(std::int64_t failures) const {
  if (!may_repeat()) return std::nullopt;
  const auto patience = context_.sending() ? kLongestPauseInSend : std::chrono::milliseconds::max();
  return rules_.settings.backoff.delay(failures, retry_after_.value_or(std::chrono::milliseconds{0}),
                                       patience);
}

Call::Answer Call::send_once() {
  const io::Deadline started = io::Clock::now();
  const io::Deadline deadline = io::after(rules_.settings.timeout);
  std::optional<http::ClientRequest> redirect;
  for (int redirects = 0;; ++redirects) {
    const http::ClientRequest& request = redirect ? *redirect : request_;
    http::ClientResponse response = send(request, deadline);
    if (auto next = redirects < kMaxRedirects ? follow(request, response) : std::nullopt) {
      redirect = std::move(next);
      continue;
    }

    Answer answer = read_answer(std::move(response), deadline);
    if (!answer.succeeded && !only_reads(request)) accepted_ = false;
    if (rules_.log.enabled(LogLevel::Debug)) {
      log(LogLevel::Debug, "Request completed",
          {{"http.response.status_code", answer.status},
           {"http.client.request.duration", seconds(io::Clock::now() - started)}});
    }
    return answer;
  }
}

/// One request on the wire, and what its head shows.
http::ClientResponse Call::send(const http::ClientRequest& request, io::Deadline deadline) {
  retry_after_.reset();
  if (context_.sending()) context_.sending()->evidence.count_requests();
  try {
    http::ClientResponse response = connections_.send(request, deadline, context_.cancellation());
    retry_after_ = http::retry_after_of(response.headers());
    mark_ = only_reads(request) ? Mark::None : mark_for(response.status());
    maybe_changed_ = maybe_changed_ || mark_ != Mark::None;
    accepted_ = accepted_ || mark_ == Mark::Applied;
    return response;
  } catch (const Error& error) {
    maybe_changed_ = maybe_changed_ || (error.in_doubt() && !only_reads(request));
    throw;
  }
}

std::optional<http::ClientRequest> Call::follow(const http::ClientRequest& request,
                                                const http::ClientResponse& response) const {
  const int status = response.status();
  const std::string* location = response.headers().find("location");
  if (!location || !rules_.settings.follows_redirects) return std::nullopt;

  if (context_.inside_change() && is_moved(status) && !accepts_head(response)) {
    if (auto again = moved_within_origin(request, *location)) return again;
  }
  // What a GET finds there would not show that a change was made.
  if (context_.inside_change() && !only_reads(request)) return std::nullopt;
  if ((status != 301 && status != 302) || rules_.is_success(inputs_, response_value(response, {})))
    return std::nullopt;
  return redirected(request, *location);
}

/// A condition that needs the body is meant for the final response.
bool Call::accepts_head(const http::ClientResponse& response) const {
  try {
    return is_success(response_value(response, {}));
  } catch (const Error&) {
    return false;
  }
}

bool Call::is_success(const Value& response) const {
  const auto status = static_cast<int>(response["status"].as_int());
  const bool was_not_carried_out =
      context_.inside_change() && (only_reads(request_) ? is_moved(status) : is_unfulfilled(status));
  return (rules_.is_success.is_declared() || !was_not_carried_out) && rules_.is_success(inputs_, response);
}

Call::Answer Call::read_answer(http::ClientResponse response, io::Deadline deadline) const {
  const bool streamed = response_type_ == "stream";
  Answer answer{.status = response.status()};
  if (!streamed) answer.bytes = response.read_body(deadline, context_.cancellation());
  answer.response = response_value(response, streamed ? Value{} : decode_body(response, answer.bytes));
  answer.succeeded = is_success(answer.response);
  if (streamed) answer.unread = std::move(response);
  return answer;
}

Value Call::decode_body(const http::ClientResponse& response, const std::string& bytes) const {
  if (response_type_ == "bytes") return Value::bytes(bytes);
  std::string_view text = without_byte_order_mark(bytes);
  std::string repaired;
  if (!is_utf8(text)) {
    repaired = repair_utf8(text);
    text = repaired;
  }
  if (response_type_ == "text" ||
      http::media_type(response.headers()["content-type"]) != "application/json") {
    return text;
  }
  try {
    return text.empty() ? Value{} : parse_json_within(text, kMaxJsonValuesAndKeys);
  } catch (const Error& error) {
    // A gateway's own page must not hide its status.
    if (response.status() >= 400 || is_moved(response.status())) return text;
    throw unreadable_json(error, request_.url);
  }
}

void Call::describe_request() {
  span_.rename(request_.method, {});
  span_.set("http.request.method", request_.method);
  span_.set("server.address", request_.url.host);
  span_.set("url.full", request_.url.redacted());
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
