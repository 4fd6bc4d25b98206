#include "http/libcurl.hpp"

#include <string>

#include <dlfcn.h>
#include <sys/eventfd.h>

#include "ebb/error.hpp"
#include "io/descriptor.hpp"

namespace ebb::http {
namespace {

void* require_loaded(void* address) {
  if (address) return address;
  // dlopen() does not set errno, so this asks whether it was a descriptor that it lacked.
  const io::Descriptor probe{io::check_system_call(eventfd(0, EFD_CLOEXEC), "eventfd")};
  throw Error{"ERR_HTTP_CLIENT_UNAVAILABLE",
              std::string{"HTTP requests need libcurl 7.87 or later (Debian's libcurl4): "} + dlerror()};
}

Libcurl load_libcurl() {
  void* const library = require_loaded(dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL));
  Libcurl functions{};
#define EBB_LIBCURL_LOAD(name)                                                              \
  functions.name = reinterpret_cast<decltype(functions.name)>(require_loaded(dlsym(library, \
                                                                                   "curl"   \
                                                                                   "_" #name)));
  EBB_LIBCURL_FUNCTIONS(EBB_LIBCURL_LOAD)
#undef EBB_LIBCURL_LOAD
  functions.global_init(CURL_GLOBAL_DEFAULT);
  return functions;
}

}  // namespace

const Libcurl& curl() {
  static const Libcurl functions = load_libcurl();
  return functions;
}

}  // namespace ebb::http
