#include "value/random.hpp"

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include <sys/random.h>

#include "value/text.hpp"

namespace ebb {
namespace {

// One system call serves many identifiers. The kernel never cuts short a read of this size.
class RandomPool {
 public:
  char next() {
    if (used_ == bytes_.size()) {
      if (getentropy(bytes_.data(), bytes_.size()) != 0) {
        throw std::system_error{errno, std::generic_category(), "getentropy"};
      }
      used_ = 0;
    }
    return bytes_[used_++];
  }

 private:
  std::array<char, 256> bytes_{};
  std::size_t used_ = bytes_.size();
};

}  // namespace

std::string random_bytes(std::size_t count) {
  thread_local RandomPool pool;
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = pool.next();
  return bytes;
}

std::uint64_t random_uint64() {
  std::uint64_t number = 0;
  std::memcpy(&number, random_bytes(sizeof number).data(), sizeof number);
  return number;
}

std::string uuid_v4() {
  std::string bytes = random_bytes(16);
  bytes[6] = static_cast<char>((bytes[6] & 0x0f) | 0x40);
  bytes[8] = static_cast<char>((bytes[8] & 0x3f) | 0x80);
  std::string text = encode_hex(bytes);
  for (const std::size_t dash : {8, 13, 18, 23}) text.insert(dash, 1, '-');
  return text;
}

}  // namespace ebb
