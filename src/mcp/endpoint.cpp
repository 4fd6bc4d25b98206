#include "mcp/endpoint.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "http/event_reader.hpp"
#include "mcp/revisions.hpp"
#include "value/text.hpp"

namespace ebb::mcp {
namespace {

constexpr int kMostRedirects = 3;
constexpr int kMostFailedResumptions = 3;
constexpr std::chrono::milliseconds kShortestPause{50};
constexpr std::chrono::milliseconds kLongestBackoff{30'000};
constexpr std::chrono::seconds kTimeToEndStream{1};

constexpr bool is_success(int status) { return status / 100 == 2; }
/// As docs/http.md has it. A 302 or 303 is how many servers answer a write that they made.
constexpr bool is_turned_away(int status) {
  return status >= 300 && status < 500 && status != 302 && status != 303 && status != 408;
}

bool is_event_stream(const http::ClientResponse& response) {
  return http::media_type(response.headers()["content-type"]) == "text/event-stream";
}

/// The specification says 404. Servers that follow the official examples say 400, with an error of their own.
bool shows_unknown_session(int status, const Value& error) {
  const Value& code = error["code"];
  if (status == 400) return code == rpc::kServerError || may_mean_unknown_session(code);
  return (status == 404 || status == 410) && code != rpc::kMethodNotFound;
}

/// The JSON-RPC error in the body of a failure, or null.
Value error_in_body(http::ClientResponse& response, const CancellationToken& cancellation) {
  try {
    return Message::parse(response.read_body(io::after(kTimeToEndStream), cancellation)).error();
  } catch (const Error&) {
    return {};
  }
}

/// A server that asking again would not change.
bool is_final(const Error& error) {
  const Value& status = error.data()["status"];
  return error.code() == kProtocolError || (status.is_int() && status != 409 && status != 429 &&
                                            is_turned_away(static_cast<int>(status.as_int())));
}

}  // namespace

bool may_mean_unknown_session(const Value& code) { return code == kSessionNotFound || code == -32002; }

void Endpoint::Reply::finish(const CancellationToken& cancellation) {
  const io::Deadline deadline = io::after(kTimeToEndStream);
  try {
    while (response.read_piece(deadline, cancellation) && io::Clock::now() < deadline) continue;
  } catch (const Error&) {
    // ignored: the connection is closed instead
  }
}

Endpoint::Endpoint(http::Url url, http::Headers headers, std::function<void(Message)> on_message, Logger log)
    : url_{std::move(url)},
      headers_{std::move(headers)},
      on_message_{std::move(on_message)},
      log_{std::move(log)} {}

Endpoint::Reply Endpoint::ask(const Message& request, const Errand& errand) {
  http::ClientResponse response = this->request("POST", errand, &request);
  Message answer = !is_success(response.status()) ? answer_to_failure(request, response, errand)
                   : is_event_stream(response)    ? answer_in_stream(request, response, errand)
                                                  : answer_in_body(request, response, errand);
  return {std::move(answer), std::move(response)};
}

void Endpoint::tell(const Message& message, const Errand& errand) {
  const http::ClientResponse response = request("POST", errand, &message);
  if (!is_success(response.status())) throw failure_for(response);
}

void Endpoint::listen(const Errand& errand) {
  Cursor cursor;
  std::chrono::milliseconds backoff{0};
  do {
    try {
      http::ClientResponse response = open_stream(cursor, errand);
      backoff = {};
      read_stream(response, nullptr, cursor, errand.cancellation);
    } catch (const Error& error) {
      if (is_final(error)) {
        // 405 is how a server says that it has no such stream.
        if (error.data()["status"] != 405)
          log_.warn("The MCP server's own messages are no longer heard", error);
        return;
      }
      backoff = std::min(2 * backoff + kShortestPause, kLongestBackoff);
    }
  } while (!io::wait_for_cancellation(errand.cancellation, io::after(cursor.pause + backoff)));
}

void Endpoint::end_session(const Errand& errand) { request("DELETE", errand); }

// A 307 or 308 says that nothing was done. It is followed only within the origin, for the headers' sake.
http::ClientResponse Endpoint::request(const char* method, const Errand& errand, const Message* body) {
  http::Headers headers = headers_;
  headers.set("accept", "application/json, text/event-stream");
  if (body) headers.set("content-type", "application/json");
  for (const auto& [name, value] : errand.headers) headers.set(name, value);
  try {
    http::Url url = url_;
    for (int redirects = 0;; ++redirects) {
      http::ClientResponse response = client_.send({.method = method,
                                                    .url = url,
                                                    .headers = headers,
                                                    .body = body ? std::optional{body->text()} : std::nullopt,
                                                    .may_send = errand.may_send},
                                                   io::kNoDeadline, errand.cancellation);
      const bool is_moved = response.status() == 307 || response.status() == 308;
      if (!is_moved || redirects == kMostRedirects) return response;
      url = url.resolve(response.headers()["location"]);
      if (url.origin() != url_.origin()) return response;
    }
  } catch (const Error& error) {
    throw Error{kTransportError, error.message(), {.data = error.data(), .in_doubt = error.in_doubt()}};
  }
}

// Such an error often lacks the request's id.
Message Endpoint::answer_to_failure(const Message& request, http::ClientResponse& response,
                                    const Errand& errand) const {
  const Value error = error_in_body(response, errand.cancellation);
  if (errand.headers.find(header::kSessionId) && shows_unknown_session(response.status(), error)) {
    throw failure(kSessionInvalid, "does not know the session", false);
  }
  if (error.is_null()) throw failure_for(response);
  const rpc::Fault fault = rpc::Fault::from(error);
  return is_turned_away(response.status()) ? Message::refusal(request.id(), fault)
                                           : Message::failure(request.id(), fault);
}

Message Endpoint::answer_in_body(const Message& request, http::ClientResponse& response,
                                 const Errand& errand) const {
  if (http::media_type(response.headers()["content-type"]) != "application/json") {
    throw failure(kTransportError, "answered with neither JSON nor a stream of events", true);
  }
  std::optional<Message> answer;
  try {
    answer = pass_on_all_but_answer(
        Message::parse_all(response.read_body(io::kNoDeadline, errand.cancellation)), &request);
  } catch (const Error& error) {
    const bool has_come = error.code() == "ERR_INVALID_JSON" || error.code() == "ERR_INVALID_MESSAGE";
    throw failure(has_come ? kProtocolError : kTransportError,
                  fmt::format("gave an answer that cannot be read: {}", error.message()), true);
  }
  if (!answer)
    throw failure(kProtocolError, "answered with a message that is not the request's answer", true);
  return std::move(*answer);
}

Message Endpoint::answer_in_stream(const Message& request, http::ClientResponse& response,
                                   const Errand& errand) {
  Cursor cursor;
  if (auto answer = read_stream(response, &request, cursor, errand.cancellation)) return std::move(*answer);

  // The session of an `initialize` is not known yet, and a modern stream cannot be resumed.
  const bool is_resumable =
      !cursor.last_id.empty() && request.method() != "initialize" && !errand.headers.find(header::kMethod);
  for (int failures = 0; is_resumable && failures < kMostFailedResumptions;) {
    if (io::wait_for_cancellation(errand.cancellation, io::after(cursor.pause))) break;
    try {
      http::ClientResponse resumed = open_stream(cursor, errand);
      failures = 0;
      if (auto answer = read_stream(resumed, &request, cursor, errand.cancellation))
        return std::move(*answer);
    } catch (const Error& error) {
      if (error.code() == kProtocolError) throw;
      failures = is_final(error) ? kMostFailedResumptions : failures + 1;
    }
  }
  throw failure(kTransportError, "ended its stream before it answered", true);
}

http::ClientResponse Endpoint::open_stream(const Cursor& cursor, Errand errand) {
  errand.may_send = nullptr;
  errand.headers.set("accept", "text/event-stream");
  if (!cursor.last_id.empty()) errand.headers.set(header::kLastEventId, cursor.last_id);
  http::ClientResponse response = request("GET", errand);
  if (!is_success(response.status())) throw failure_for(response);
  if (!is_event_stream(response))
    throw failure(kProtocolError, "answered a GET with no stream of events", true);
  return response;
}

/// Until the answer to `request`, if there is one, or until the stream ends or breaks.
std::optional<Message> Endpoint::read_stream(http::ClientResponse& response, const Message* request,
                                             Cursor& cursor, const CancellationToken& cancellation) const {
  const auto next_piece = [&]() -> std::optional<std::string> {
    try {
      return response.read_piece(io::kNoDeadline, cancellation);
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  http::EventReader events{next_piece, kLongestMessage};
  try {
    while (std::optional<http::EventReader::Event> event = events.next()) {
      if (event->type != "message" || trim(event->data).empty()) continue;
      if (auto answer = pass_on_all_but_answer(Message::parse_all(std::move(event->data)), request))
        return answer;
    }
  } catch (const Error& error) {
    throw failure(kProtocolError, fmt::format("sent an event that cannot be read: {}", error.message()),
                  true);
  }
  if (!events.last_id().empty()) cursor.last_id = events.last_id();
  cursor.pause = std::max(events.retry().value_or(cursor.pause), kShortestPause);
  return std::nullopt;
}

std::optional<Message> Endpoint::pass_on_all_but_answer(std::vector<Message> messages,
                                                        const Message* request) const {
  std::optional<Message> answer;
  for (Message& message : messages) {
    if (!request || !message.is_answer()) {
      on_message_(std::move(message));
    } else if (message.id() == request->id()) {
      answer = std::move(message);
    } else if (message.id().is_null() && message.error().is_map()) {
      answer = Message::failure(request->id(), rpc::Fault::from(message.error()));
    }
  }
  return answer;
}

Error Endpoint::failure(const char* code, std::string_view what, bool in_doubt) const {
  return {code,
          fmt::format("The MCP server at {} {}", url_.redacted(), what),
          {.data = Map{{"url", url_.redacted()}}, .in_doubt = in_doubt}};
}

Error Endpoint::failure_for(const http::ClientResponse& response) const {
  const int status = response.status();
  Map data{{"url", url_.redacted()}, {"status", status}};
  if (const auto pause = http::retry_after_of(response.headers())) data.set("retryAfterMs", pause->count());
  return {kTransportError,
          fmt::format("The MCP server at {} answered with HTTP {}", url_.redacted(), status),
          {.data = std::move(data), .in_doubt = !is_turned_away(status)}};
}

}  // namespace ebb::mcp
