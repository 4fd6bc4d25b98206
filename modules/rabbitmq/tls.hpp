// The client's side of TLS, from bytes to bytes: it never touches a socket, and so never waits.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <openssl/ssl.h>

namespace ebb::modules::rabbitmq {

/// It accepts only a certificate for `host` from the system's authorities, or from those in SSL_CERT_FILE.
/// Each call throws ERR_QUEUE_UNAVAILABLE with the reason.
class Tls {
 public:
  /// The first one reads the authorities, on a helper thread.
  explicit Tls(const std::string& host);

  /// Takes bytes from the wire, and appends to `plain` what they complete.
  void decrypt(std::string_view received, std::string& plain);
  /// Appends to `wire` what is due of the handshake and, once that is over, all of `plain`, which it empties.
  void encrypt(std::string& plain, std::string& wire);

 private:
  void require_progress(int result) const;

  std::unique_ptr<SSL, void (*)(SSL*)> session_;
  // The session owns these.
  BIO* incoming_ = nullptr;
  BIO* outgoing_ = nullptr;
};

}  // namespace ebb::modules::rabbitmq
