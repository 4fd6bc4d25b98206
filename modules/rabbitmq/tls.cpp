#include "modules/rabbitmq/tls.hpp"

#include <array>
#include <cstdlib>

#include <fmt/format.h>
#include <openssl/err.h>

#include "io/fiber.hpp"
#include "modules/queue/connection.hpp"
#include "modules/rabbitmq/librabbitmq.hpp"

namespace ebb::modules::rabbitmq {
namespace {

// clang-format off
#define EBB_OPENSSL_FUNCTIONS(EACH) \
  EACH(BIO_new) EACH(BIO_read) EACH(BIO_s_mem) EACH(BIO_write) EACH(ERR_clear_error) EACH(ERR_get_error) \
  EACH(ERR_reason_error_string) EACH(SSL_CTX_ctrl) EACH(SSL_CTX_new) EACH(SSL_CTX_load_verify_locations) \
  EACH(SSL_CTX_set_verify) EACH(SSL_ctrl) EACH(SSL_do_handshake) EACH(SSL_free) EACH(SSL_get0_param) \
  EACH(SSL_get_error) EACH(SSL_get_verify_result) EACH(SSL_new) EACH(SSL_read) EACH(SSL_set1_host) \
  EACH(SSL_set_bio) EACH(SSL_set_connect_state) EACH(SSL_write_ex) EACH(TLS_client_method) \
  EACH(X509_VERIFY_PARAM_set1_ip_asc) EACH(X509_verify_cert_error_string) EACH(SSL_CTX_free) \
  EACH(X509_VERIFY_PARAM_set_flags) EACH(X509_get_default_cert_file)
// clang-format on

struct OpenSsl {
  EBB_OPENSSL_FUNCTIONS(EBB_LIBRABBITMQ_MEMBER)
};

constexpr int kTlsRecordBytes = 16 * 1024;

const OpenSsl& openssl() {
  static const OpenSsl functions;
  return functions;
}

SSL_CTX* make_client_context() {
  SSL_CTX* context = openssl().SSL_CTX_new(openssl().TLS_client_method());
  if (!context) throw std::bad_alloc{};
  openssl().SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  openssl().SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  // Files, and no folder: OpenSSL would read that during each handshake, on the loop.
  openssl().SSL_CTX_load_verify_locations(context, openssl().X509_get_default_cert_file(), nullptr);
  const char* chosen = std::getenv("SSL_CERT_FILE");
  if (!chosen || !*chosen || openssl().SSL_CTX_load_verify_locations(context, chosen, nullptr) == 1)
    return context;
  openssl().SSL_CTX_free(context);
  throw Error{queue::kUnavailable,
              fmt::format("no authority could be read from {}, which SSL_CERT_FILE names", chosen)};
}

SSL* new_session() {
  SSL* session = nullptr;
  io::run_blocking([&] {
    static SSL_CTX* const context = make_client_context();
    session = openssl().SSL_new(context);
  });
  if (!session) throw std::bad_alloc{};
  return session;
}

}  // namespace

Tls::Tls(const std::string& host)
    : session_{new_session(), openssl().SSL_free},
      incoming_{openssl().BIO_new(openssl().BIO_s_mem())},
      outgoing_{openssl().BIO_new(openssl().BIO_s_mem())} {
  SSL* session = session_.get();
  openssl().SSL_set_bio(session, incoming_, outgoing_);
  if (!incoming_ || !outgoing_) throw std::bad_alloc{};
  openssl().SSL_set_connect_state(session);
  // As for HTTPS, an intermediate authority may be trusted without its root.
  openssl().X509_VERIFY_PARAM_set_flags(openssl().SSL_get0_param(session), X509_V_FLAG_PARTIAL_CHAIN);
  if (openssl().X509_VERIFY_PARAM_set1_ip_asc(openssl().SSL_get0_param(session), host.c_str()) == 1) return;
  if (openssl().SSL_set1_host(session, host.c_str()) != 1)
    throw Error{queue::kUnavailable, "TLS cannot verify a host of that name"};
  openssl().SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                     const_cast<char*>(host.c_str()));
}

void Tls::decrypt(std::string_view received, std::string& plain) {
  openssl().ERR_clear_error();
  const int size = static_cast<int>(received.size());
  if (openssl().BIO_write(incoming_, received.data(), size) != size) throw std::bad_alloc{};
  std::array<char, kTlsRecordBytes> record;
  int count = 0;
  while ((count = openssl().SSL_read(session_.get(), record.data(), kTlsRecordBytes)) > 0)
    plain.append(record.data(), count);
  require_progress(count);
}

void Tls::encrypt(std::string& plain, std::string& wire) {
  openssl().ERR_clear_error();
  int result = openssl().SSL_do_handshake(session_.get());
  if (result == 1 && !plain.empty()) {
    std::size_t written = 0;
    result = openssl().SSL_write_ex(session_.get(), plain.data(), plain.size(), &written);
    plain.erase(0, written);
  }
  if (result != 1) require_progress(result);
  std::array<char, kTlsRecordBytes> record;
  for (int count = 0; (count = openssl().BIO_read(outgoing_, record.data(), kTlsRecordBytes)) > 0;)
    wire.append(record.data(), count);
}

void Tls::require_progress(int result) const {
  const int state = openssl().SSL_get_error(session_.get(), result);
  // The end of the socket follows the peer's end of TLS, and what came before it is still to be read.
  if (state == SSL_ERROR_WANT_READ || state == SSL_ERROR_ZERO_RETURN) return;
  if (const long verdict = openssl().SSL_get_verify_result(session_.get()); verdict != X509_V_OK) {
    throw Error{queue::kUnavailable,
                fmt::format("its certificate is not trusted ({}); SSL_CERT_FILE can name other authorities",
                            openssl().X509_verify_cert_error_string(verdict))};
  }
  const char* reason = openssl().ERR_reason_error_string(openssl().ERR_get_error());
  throw Error{queue::kUnavailable, fmt::format("TLS failed ({})", reason ? reason : "no reason given")};
}

}  // namespace ebb::modules::rabbitmq
