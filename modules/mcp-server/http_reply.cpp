#include "modules/mcp-server/http_reply.hpp"

namespace ebb::modules::mcp_server {

void respond_with_json(http_server::Visit& visit, const Reply& reply) {
  http::Response response{.status = reply.status, .body = reply.message.text()};
  response.headers.add("content-type", "application/json");
  visit.respond(std::move(response));
}

HttpReply::HttpReply(http_server::Visit& visit)
    : visit_{visit}, writer_{io::spawn([this] { write_stream(); })} {}

HttpReply::~HttpReply() { close(); }

void HttpReply::send_ahead(const mcp::Message& message) {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return !event_ || is_closed_; });
  event_ = "event: message\ndata: " + message.text() + "\n\n";
  is_stream_ = true;
  changed_.notify_all();
}

void HttpReply::finish(const std::optional<Reply>& reply) {
  std::unique_lock lock{mutex_};
  if (!reply && !is_stream_) {
    visit_.cancellation().throw_if_cancelled();
    is_stream_ = true;
  }
  const bool is_stream = is_stream_;
  lock.unlock();
  if (!is_stream) return respond_with_json(visit_, *reply);
  if (reply) send_ahead(reply->message);
  close();
  writer_.join();
}

void HttpReply::close() {
  const std::lock_guard lock{mutex_};
  is_closed_ = true;
  changed_.notify_all();
}

void HttpReply::write_stream() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return is_stream_ || is_closed_; });
  if (!is_stream_) return;
  lock.unlock();

  http::Headers headers;
  headers.add("content-type", "text/event-stream");
  headers.add("cache-control", "no-cache");
  headers.add("x-accel-buffering", "no");
  try {
    visit_.stream(200, std::move(headers), std::nullopt, [this] { return next_event(); });
  } catch (...) {
    close();
    throw;
  }
}

std::optional<std::string> HttpReply::next_event() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return event_ || is_closed_; });
  changed_.notify_all();
  return std::exchange(event_, std::nullopt);
}

}  // namespace ebb::modules::mcp_server
