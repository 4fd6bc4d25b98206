#include "http/connection.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>

#include <fmt/compile.h>
#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::http {
namespace {

constexpr std::size_t kFirstInputSize = 4096;
constexpr std::size_t kLargestInputSize = std::size_t{64} * 1024;
constexpr std::chrono::seconds kLinger{2};

std::string_view current_date() {
  thread_local std::time_t formatted_at = 0;
  thread_local std::string date;
  if (const std::time_t now = std::time(nullptr); now != formatted_at) {
    formatted_at = now;
    date = format_date(now);
  }
  return date;
}

bool status_has_body(int status) { return status >= 200 && status != 204 && status != 304; }

bool is_written_by_server(std::string_view name) {
  return name == "content-length" || name == "transfer-encoding" || name == "connection" || name == "date" ||
         name == "keep-alive";
}

}  // namespace

Connection::Connection(const Server& server, io::Descriptor socket, std::string peer_address)
    : server_{server},
      limits_{server.options_.limits},
      peer_address_{std::move(peer_address)},
      stopping_{server.stopping_.token()},
      abandoned_{server.out_of_grace_.token()},
      socket_{std::move(socket),
              [this] {
                if (in_handler_) abandoned_.withdraw(kClientGone);
              }},
      input_(kFirstInputSize) {}

void Connection::serve() {
  while (keep_alive_ && await_request()) {
    try {
      read_head();
      call_handler();
      if (keep_alive_ && !parser_.is_done()) read_body();
    } catch (...) {
      answer_failure(std::current_exception());
    }
  }
  if (responded_ && (!parser_.is_done() || !unparsed().empty())) linger();
}

void Connection::turn_away() {
  keep_alive_ = false;
  Response response = Refusal{503, "The server has too many connections. Try again shortly."}.response();
  response.headers.add("retry-after", "1");
  respond(response);
  linger();
}

bool Connection::await_request() {
  parser_.start();
  responded_ = awaits_continue_ = false;
  const io::Deadline deadline = io::after(limits_.idle);
  try {
    do {
      // Some clients end a body with a line break that its length does not count.
      parsed_ += std::min(unparsed().find_first_not_of("\r\n"), unparsed().size());
      if (!unparsed().empty()) return true;
    } while (receive(deadline, stopping_.token()).value_or(0) > 0);
  } catch (const Error&) {
    return false;  // the server is stopping
  }
  return false;
}

void Connection::read_head() {
  keep_alive_ = false;
  std::optional<io::Deadline> deadline;
  for (std::size_t head_size = 0;;) {
    const std::size_t taken = parser_.feed(unparsed());
    parsed_ += taken;
    head_size += taken;
    if (head_size + (parser_.is_head_done() ? 0 : unparsed().size()) > limits_.head_bytes) {
      throw Refusal{431, fmt::format("The request's head is larger than {} bytes", limits_.head_bytes)};
    }
    if (parser_.is_head_done()) break;
    if (!deadline) deadline = io::after(limits_.slow_client);
    receive_more(*deadline, stopping_.token());
  }
  const std::string expectations = request().headers.joined("expect");
  for (const std::string_view expectation : split_list(expectations)) {
    if (to_lower_ascii(expectation) != "100-continue")
      throw Refusal{417, "Only 100-continue can be expected"};
    awaits_continue_ = request().has_body && !parser_.is_http_1_0();
  }
  keep_alive_ = parser_.keeps_alive();
}

void Connection::call_handler() {
  // A client that closed its sending side along with the request may still be listening. It gets its
  // answer, unless that takes a wait.
  io::Task cancel_at_first_wait;
  if (socket_.has_hung_up()) {
    abandoned_ = io::WithdrawalSource{server_.out_of_grace_.token()};
    cancel_at_first_wait = io::spawn([this] { abandoned_.withdraw(kClientGone); });
  }
  in_handler_ = true;
  server_.handler_(*this);
  in_handler_ = false;
  if (!responded_) throw std::logic_error{"The handler gave no response"};
}

void Connection::answer_failure(const std::exception_ptr& failure) {
  in_handler_ = false;
  Response response;
  try {
    std::rethrow_exception(failure);
  } catch (const Refusal& refusal) {
    response = refusal.response();
  } catch (...) {
    const Error error = Error::from(failure);
    if (error.code() == kCancelledCode) {
      response = Refusal{stopping_.token().is_cancelled() ? 503 : 499, error.message()}.response();
    } else {
      server_.options_.log.error("A request failed", error);
      response = Refusal{500, "The request failed. The server's log has the cause."}.response();
    }
  }
  if (responded_ || !parser_.is_done()) keep_alive_ = false;
  if (responded_) return;
  try {
    respond(response);
  } catch (const Error&) {
    keep_alive_ = false;  // nobody is left to tell
  }
}

// Closing a socket that has unread input resets it, and the client may then lose the response.
void Connection::linger() {
  socket_.stop_writing();
  const io::Deadline deadline = io::after(kLinger);
  while (io::Clock::now() < deadline && socket_.read(input_, deadline, {}).value_or(0) > 0) {
  }
}

std::optional<std::size_t> Connection::receive(io::Deadline deadline, const CancellationToken& cancellation) {
  const bool was_full = received_ == input_.size();
  received_ -= parsed_;
  std::memmove(input_.data(), input_.data() + parsed_, received_);
  parsed_ = 0;
  if (was_full && input_.size() < std::max(kLargestInputSize, limits_.head_bytes + 1)) {
    input_.resize(input_.size() * 2);
  }
  if (received_ == input_.size()) throw Refusal{400, "A chunk's size line or the trailer is too long"};

  const auto count = socket_.read(std::span{input_}.subspan(received_), deadline, cancellation);
  received_ += count.value_or(0);
  return count;
}

void Connection::receive_more(io::Deadline deadline, const CancellationToken& cancellation) {
  const std::optional<std::size_t> count = receive(deadline, cancellation);
  if (!count || io::Clock::now() > deadline) throw Refusal{408, "The request was sent too slowly"};
  if (*count == 0) throw Refusal{400, "The request ended before it was complete"};
}

void Connection::parse_more_body(io::Deadline deadline) {
  if (std::exchange(awaits_continue_, false) && !responded_) send("HTTP/1.1 100 Continue\r\n\r\n");
  try {
    const std::size_t taken = unparsed().empty() ? 0 : parser_.feed(unparsed());
    parsed_ += taken;
    if (taken == 0) receive_more(deadline, cancellation());
  } catch (...) {
    keep_alive_ = false;
    throw;
  }
}

std::string Connection::read_body() {
  const io::Deadline deadline = io::after(limits_.slow_client);
  const std::uint64_t declared = parser_.content_length().value_or(0);
  while (std::max<std::uint64_t>(declared, parser_.body().size()) <= limits_.body_bytes) {
    if (parser_.is_done()) return std::exchange(parser_.body(), {});
    parse_more_body(deadline);
  }
  keep_alive_ = false;
  throw Refusal{413, "Request body is too large", "FST_ERR_CTP_BODY_TOO_LARGE"};
}

std::optional<std::string> Connection::read_piece() {
  const io::Deadline deadline = io::after(limits_.slow_client);
  while (parser_.body().empty()) {
    if (parser_.is_done()) return std::nullopt;
    parse_more_body(deadline);
  }
  return std::exchange(parser_.body(), {});
}

bool Connection::can_carry_another_request() const {
  if (!keep_alive_ || stopping_.token().is_cancelled()) return false;
  if (parser_.is_done()) return true;
  // The rest of the body must be on its way, and short enough to skip.
  const std::optional<std::uint64_t> length = parser_.content_length();
  return !awaits_continue_ && length && *length <= limits_.body_bytes;
}

void Connection::write_head(int status, const Headers& headers, std::optional<std::uint64_t> length) {
  responded_ = true;
  const bool ends_by_closing = status < 200 || (!length && parser_.is_http_1_0());
  keep_alive_ = can_carry_another_request() && !ends_by_closing && headers["connection"] != "close";

  output_.clear();
  const auto out = std::back_inserter(output_);
  fmt::format_to(out, FMT_COMPILE("HTTP/1.1 {} {}\r\n"), status, reason_phrase(status));
  for (const auto& [name, value] : headers) {
    if (!is_written_by_server(name)) output_.append(name).append(": ").append(value).append("\r\n");
  }
  if (status_has_body(status) && !ends_by_closing) {
    if (length) {
      fmt::format_to(out, FMT_COMPILE("content-length: {}\r\n"), *length);
    } else {
      output_ += "transfer-encoding: chunked\r\n";
    }
  }
  output_.append("date: ").append(current_date());
  if (keep_alive_) {
    fmt::format_to(out, FMT_COMPILE("\r\nconnection: keep-alive\r\nkeep-alive: timeout={}\r\n\r\n"),
                   std::chrono::floor<std::chrono::seconds>(limits_.idle).count());
  } else {
    output_ += "\r\nconnection: close\r\n\r\n";
  }
}

void Connection::send(std::string_view first, std::string_view second) {
  // A response goes out even to a client that has hung up, which may only have closed its sending side.
  if (socket_.write(first, second, limits_.slow_client, server_.out_of_grace_.token())) return;
  keep_alive_ = false;
  abandoned_.withdraw(kClientGone);
  cancellation().throw_if_cancelled();
}

void Connection::respond(const Response& response) {
  write_head(response.status, response.headers, response.body.size());
  const bool sends_body = status_has_body(response.status) && request().method != "HEAD";
  send(output_, sends_body ? response.body : std::string_view{});
}

void Connection::stream(int status, const Headers& headers, std::optional<std::uint64_t> length,
                        const std::function<std::optional<std::string>()>& next) {
  if (std::exchange(awaits_continue_, false)) send("HTTP/1.1 100 Continue\r\n\r\n");  // `next` may read it
  write_head(status, headers, length);
  send(output_);
  if (!status_has_body(status) || request().method == "HEAD") return;

  // Until the body is whole, nothing else can follow it on this connection.
  const bool keep_alive_after = std::exchange(keep_alive_, false);
  const bool chunked = !length && !parser_.is_http_1_0();
  std::uint64_t sent = 0;
  while (std::optional<std::string> piece = next()) {
    sent += piece->size();
    if (length && sent > *length) throw std::logic_error{"A response is longer than it declared"};
    if (chunked && !piece->empty()) {
      const std::string size_line = fmt::format("{:x}\r\n", piece->size());
      send(size_line, piece->append("\r\n"));
    } else {
      send(*piece);
    }
  }
  if (chunked) send("0\r\n\r\n");
  keep_alive_ = keep_alive_after && sent == length.value_or(sent);
}

}  // namespace ebb::http
