#include "modules/http-server/auth/token_key.hpp"

#include <algorithm>
#include <memory>

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

namespace ebb::modules::http_server {
namespace {

constexpr std::size_t kFewestModulusBytes = 2048 / 8;
constexpr int kCoordinateBytes = 256 / 8;

/// A number of a public key as a JWK has it, padded with zeros to `fewest_bytes`.
Value key_number(const EVP_PKEY& key, const char* name, int fewest_bytes = 0) {
  BIGNUM* found = nullptr;
  if (EVP_PKEY_get_bn_param(&key, name, &found) != 1) return {};
  const std::unique_ptr<BIGNUM, decltype(&BN_free)> number{found, BN_free};
  const int size = std::max(BN_num_bytes(found), fewest_bytes);
  std::string bytes(size, '\0');
  BN_bn2binpad(found, reinterpret_cast<unsigned char*>(bytes.data()), size);
  return encode_base64url(bytes);
}

/// Null for a type that is not supported.
Value jwk_of(const EVP_PKEY& key) {
  if (EVP_PKEY_is_a(&key, "RSA") == 1) {
    return Map{{"kty", "RSA"},
               {"n", key_number(key, OSSL_PKEY_PARAM_RSA_N)},
               {"e", key_number(key, OSSL_PKEY_PARAM_RSA_E)}};
  }
  std::array<char, 64> curve{};
  EVP_PKEY_get_group_name(&key, curve.data(), curve.size(), nullptr);
  if (std::string_view{curve.data()} != SN_X9_62_prime256v1) return {};
  return Map{{"kty", "EC"},
             {"crv", "P-256"},
             {"x", key_number(key, OSSL_PKEY_PARAM_EC_PUB_X, kCoordinateBytes)},
             {"y", key_number(key, OSSL_PKEY_PARAM_EC_PUB_Y, kCoordinateBytes)}};
}

std::size_t decoded_size(const Value& number) {
  return number.is_string() ? decode_base64url(number.as_string()).value_or("").size() : 0;
}

bool is_meant_for(const Value& jwk, std::string_view algorithm) {
  const Value& operations = jwk["key_ops"];
  return (jwk["alg"].is_null() || jwk["alg"] == Value{algorithm}) &&
         (jwk["use"].is_null() || jwk["use"] == Value{"sig"}) &&
         (!operations.is_list() || std::ranges::count(operations.as_list(), Value{"verify"}) > 0);
}

/// An encrypted private key would otherwise make OpenSSL ask at the terminal.
int give_no_password(char*, int, int, void*) { return -1; }

}  // namespace

TokenKey::TokenKey(std::string_view algorithm, Value id, const Map& jwk)
    : algorithm_{algorithm}, id_{std::move(id)}, jwk_{libjose::json_of(jwk)} {}

TokenKey TokenKey::of_secret(std::string_view secret) {
  return {"HS256", nullptr, {{"kty", "oct"}, {"k", encode_base64url(secret)}}};
}

std::optional<TokenKey> TokenKey::of_pem(std::string_view pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text{
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key{
      PEM_read_bio_PUBKEY(text.get(), nullptr, give_no_password, nullptr), EVP_PKEY_free};
  return key ? of_jwk(jwk_of(*key)) : std::nullopt;
}

// Only the public members are passed on, so that no other can change how the library takes the key.
std::optional<TokenKey> TokenKey::of_jwk(const Value& jwk) {
  if (jwk["kty"] == Value{"RSA"} && is_meant_for(jwk, "RS256") &&
      decoded_size(jwk["n"]) >= kFewestModulusBytes && decoded_size(jwk["e"]) > 0) {
    return TokenKey{"RS256", jwk["kid"], {{"kty", "RSA"}, {"n", jwk["n"]}, {"e", jwk["e"]}}};
  }
  if (jwk["kty"] == Value{"EC"} && jwk["crv"] == Value{"P-256"} && is_meant_for(jwk, "ES256") &&
      decoded_size(jwk["x"]) > 0 && decoded_size(jwk["y"]) > 0) {
    return TokenKey{"ES256", jwk["kid"], {{"kty", "EC"}, {"crv", "P-256"}, {"x", jwk["x"]}, {"y", jwk["y"]}}};
  }
  return std::nullopt;
}

bool TokenKey::fits(const Token& token) const {
  const Value& wanted = token.header["kid"];
  return token.header["alg"] == algorithm_ && (wanted.is_null() || id_.is_null() || wanted == id_);
}

bool TokenKey::verifies(const Token& token) const {
  return fits(token) && libjose::verifies(libjose::json_of(token.flattened), jwk_);
}

}  // namespace ebb::modules::http_server
