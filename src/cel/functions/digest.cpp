#include "cel/functions/digest.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>

namespace ebb::cel {
namespace {

template <class Compute>
std::string digest_from(Compute compute) {
  std::string result(EVP_MAX_MD_SIZE, '\0');
  std::size_t size = 0;
  if (!compute(reinterpret_cast<unsigned char*>(result.data()), size)) {
    ERR_clear_error();  // Otherwise the next TLS call on this thread would report it.
    return {};
  }
  result.resize(size);
  return result;
}

}  // namespace

std::string digest(const char* algorithm, std::string_view message) {
  return digest_from([&](unsigned char* out, std::size_t& size) {
    return EVP_Q_digest(nullptr, algorithm, nullptr, message.data(), message.size(), out, &size) == 1;
  });
}

std::string keyed_digest(const char* algorithm, std::string_view key, std::string_view message) {
  return digest_from([&](unsigned char* out, std::size_t& size) {
    return EVP_Q_mac(nullptr, "HMAC", nullptr, algorithm, nullptr, key.data(), key.size(),
                     reinterpret_cast<const unsigned char*>(message.data()), message.size(), out,
                     EVP_MAX_MD_SIZE, &size) != nullptr;
  });
}

}  // namespace ebb::cel
