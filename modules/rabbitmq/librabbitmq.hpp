// librabbitmq, loaded when it is first wanted, so that other manifests need none of it.
//
// Ebb takes only the protocol's encoding from it. Its own connections block a thread while they connect or
// send, and keep no heartbeat between calls.
#pragma once

#include <string_view>

#include <amqp.h>

namespace ebb::modules::rabbitmq {

// clang-format off
#define EBB_LIBRABBITMQ_FUNCTIONS(EACH) \
  EACH(amqp_decode_method) EACH(amqp_decode_properties) EACH(amqp_encode_method) \
  EACH(amqp_encode_properties) EACH(amqp_pool_alloc) EACH(empty_amqp_pool) EACH(init_amqp_pool)
// clang-format on

/// A function of librabbitmq, or of the OpenSSL that it brings with it. The first use reads the disk.
/// Throws ERR_QUEUE_CLIENT_UNAVAILABLE.
#define EBB_FROM_LIBRABBITMQ(name) reinterpret_cast<decltype(&::name)>(find_through_librabbitmq(#name))
void* find_through_librabbitmq(const char* name);

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define EBB_LIBRABBITMQ_MEMBER(name) decltype(&::name) name = EBB_FROM_LIBRABBITMQ(name);

struct Librabbitmq {
  EBB_LIBRABBITMQ_FUNCTIONS(EBB_LIBRABBITMQ_MEMBER)
};

const Librabbitmq& librabbitmq();

/// The library does not write to what it encodes or decodes.
inline amqp_bytes_t bytes_of(std::string_view text) { return {text.size(), const_cast<char*>(text.data())}; }
inline std::string_view view_of(amqp_bytes_t bytes) {
  return {static_cast<const char*>(bytes.bytes), bytes.len};
}

/// The memory of what is decoded, and of tables that are to be encoded.
class Pool {
 public:
  Pool();
  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  amqp_pool_t* get() { return &pool_; }
  template <class Item>
  Item* allocate(std::size_t count) {
    return static_cast<Item*>(allocate_bytes(count * sizeof(Item)));
  }

 private:
  void* allocate_bytes(std::size_t size);

  amqp_pool_t pool_{};
};

}  // namespace ebb::modules::rabbitmq
