#include "modules/rabbitmq/librabbitmq.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "ebb/error.hpp"

namespace ebb::modules::rabbitmq {
namespace {

constexpr std::size_t kPoolPageBytes = 1024;

void* require_found(void* address) {
  if (address) return address;
  throw Error{"ERR_QUEUE_CLIENT_UNAVAILABLE",
              fmt::format("RabbitMQ needs librabbitmq (Debian's librabbitmq4): {}", dlerror())};
}

}  // namespace

void* find_through_librabbitmq(const char* name) {
  static void* const library = require_found(dlopen("librabbitmq.so.4", RTLD_LAZY | RTLD_LOCAL));
  return require_found(dlsym(library, name));
}

const Librabbitmq& librabbitmq() {
  static const Librabbitmq functions;
  return functions;
}

Pool::Pool() { librabbitmq().init_amqp_pool(&pool_, kPoolPageBytes); }

Pool::~Pool() { librabbitmq().empty_amqp_pool(&pool_); }

void* Pool::allocate_bytes(std::size_t size) {
  void* memory = librabbitmq().amqp_pool_alloc(&pool_, size);
  if (!memory && size > 0) throw std::bad_alloc{};
  return memory;
}

}  // namespace ebb::modules::rabbitmq
