#include "modules/fs/sha256.hpp"

#include <array>

#include <fmt/format.h>
#include <openssl/sha.h>

namespace ebb::modules::fs {
namespace {

void require_of_openssl(bool succeeded) {
  if (!succeeded) throw Error{"INTERNAL_ERROR", "OpenSSL could not compute SHA-256"};
}

}  // namespace

Sha256::Sha256() {
  require_of_openssl(state_ && EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr) == 1);
}

Sha256& Sha256::add(std::string_view bytes) {
  require_of_openssl(EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size()) == 1);
  return *this;
}

Sha256& Sha256::add(const OpenFile& file) {
  file.read_blocks([this](std::string_view block) { add(block); });
  return *this;
}

std::string Sha256::hex() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  require_of_openssl(EVP_DigestFinal_ex(state_.get(), digest.data(), nullptr) == 1);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace ebb::modules::fs
