#include "modules/http-server/auth/secrets.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>

#include "ebb/log.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_server {

std::vector<std::string> read_secrets(const Config& field, std::size_t fewest_bytes) {
  std::vector<std::string> secrets;
  for (const Config& item : field.is_list() ? field.items() : std::vector{field}) {
    std::string secret = item.text();
    if (secret.starts_with("secrets.") || secret.starts_with("variables.") || secret.starts_with("${")) {
      throw item.invalid("this text itself would be the secret. To read one, write `!cel secrets.NAME`");
    }
    if (secret.size() < fewest_bytes) {
      throw item.invalid(
          fmt::format("the secret is too short: it needs at least {} bytes. "
                      "`openssl rand -hex 32` makes one",
                      fewest_bytes));
    }
    if (trim(without_byte_order_mark(secret)) != secret) {
      throw item.invalid("the secret starts or ends with a blank, a line break or a byte order mark");
    }
    register_secret(secret);
    secrets.push_back(std::move(secret));
  }
  if (secrets.empty()) throw field.invalid("the list has no secret");
  return secrets;
}

bool equal_in_constant_time(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

}  // namespace ebb::modules::http_server
