#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <openssl/evp.h>

#include "modules/fs/open_file.hpp"

namespace ebb::modules::fs {

class Sha256 {
 public:
  Sha256();

  Sha256& add(std::string_view bytes);
  Sha256& add(const OpenFile& file);
  /// Call it once.
  std::string hex();

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace ebb::modules::fs
