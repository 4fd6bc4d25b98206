// An HTTP/1.1 client with TLS and kept-alive connections, for fibers and plain threads.
//
// It sends a request once, follows no redirect and uses no proxy. A failure is an Error with the code
// TIMEOUT, CONNECTION_REFUSED, DNS_RESOLUTION_FAILED, SSL_ERROR, ERR_HTTP_RESPONSE_TOO_LARGE,
// ERR_OUT_OF_DESCRIPTORS or ERR_INVOKE_CANCELLED. It is in doubt exactly if any of the request may have been
// sent. A call holds one descriptor.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "ebb/cancellation.hpp"
#include "http/headers.hpp"
#include "http/url.hpp"
#include "io/clock.hpp"

namespace ebb::http {

class Transfer;
class TransferGroups;

/// The most that is held of one response at a time, after decompression.
inline constexpr std::size_t kMaxResponseBytes = std::size_t{64} * 1024 * 1024;

struct ClientRequest {
  std::string method = "GET";
  Url url{};
  /// `content-length` and `transfer-encoding` follow from the body; only a streamed one takes a length here.
  Headers headers{};
  std::optional<std::string> body{};
  /// In place of `body`: gives each piece, then nothing. It may wait and throw.
  std::function<std::optional<std::string>()> next_piece{};
  /// Allows a second send when a kept-alive connection dies unanswered. Only for what changes nothing.
  bool may_resend = false;
  /// Asked, on any thread, once the connection stands. False sends nothing, and gives ERR_INVOKE_CANCELLED.
  std::function<bool()> may_send{};
};

/// A response whose body is still to come. The server is held back until it is read, and destroying it
/// before the end closes the connection.
class ClientResponse {
 public:
  explicit ClientResponse(std::unique_ptr<Transfer> transfer);
  ClientResponse(ClientResponse&&) noexcept;
  ClientResponse& operator=(ClientResponse&&) noexcept;
  ~ClientResponse();

  int status() const { return status_; }
  const Headers& headers() const { return headers_; }
  /// The next piece of the body, or nothing at its end.
  std::optional<std::string> read_piece(io::Deadline deadline, const CancellationToken& cancellation);
  std::string read_body(io::Deadline deadline, const CancellationToken& cancellation);

 private:
  std::string take_received();

  std::unique_ptr<Transfer> transfer_;
  int status_;
  Headers headers_;
};

/// Any thread may use it. Destroying it closes its idle connections.
class Client {
 public:
  Client();

  /// Returns when the head of the response has come. Also throws ERR_HTTP_METHOD_INVALID.
  ClientResponse send(ClientRequest request, io::Deadline deadline, const CancellationToken& cancellation);
  void close_idle();

 private:
  std::shared_ptr<TransferGroups> groups_;
};

}  // namespace ebb::http
