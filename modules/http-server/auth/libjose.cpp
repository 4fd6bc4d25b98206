#include "modules/http-server/auth/libjose.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <jansson.h>

extern "C" {
#include <jose/jws.h>
}

#include "ebb/error.hpp"

namespace ebb::modules::http_server::libjose {
namespace {

void* require_found(void* address) {
  if (address) return address;
  throw Error{"ERR_HTTP_JWT_UNAVAILABLE",
              fmt::format("A Jwt needs libjose (Debian's libjose0): {}", dlerror())};
}

#define EBB_FROM_LIBJOSE(name) reinterpret_cast<decltype(&::name)>(require_found(dlsym(library, #name)))

/// Those of JSON are Jansson's, which libjose brings with it.
struct Functions {
  void* library = require_found(dlopen("libjose.so.0", RTLD_LAZY | RTLD_LOCAL));
  decltype(&::jose_jws_ver) verify = EBB_FROM_LIBJOSE(jose_jws_ver);
  decltype(&::jose_cfg) new_settings = EBB_FROM_LIBJOSE(jose_cfg);
  decltype(&::jose_cfg_decref) free_settings = EBB_FROM_LIBJOSE(jose_cfg_decref);
  decltype(&::jose_cfg_set_err_func) report_errors_to = EBB_FROM_LIBJOSE(jose_cfg_set_err_func);
  decltype(&::json_loadb) parse_json = EBB_FROM_LIBJOSE(json_loadb);
  decltype(&::json_delete) free_json = EBB_FROM_LIBJOSE(json_delete);
};

#undef EBB_FROM_LIBJOSE

const Functions& functions() {
  static const Functions loaded;
  return loaded;
}

/// By default the library writes to stderr, where a stranger's token has no place.
void ignore_error(void*, const char*, int, std::uint64_t, const char*, va_list) {}

}  // namespace

void load() { functions(); }

Json json_of(const Value& value) {
  const std::string text = to_json(value);
  json_t* json = functions().parse_json(text.data(), text.size(), JSON_ALLOW_NUL, nullptr);
  if (!json) throw std::bad_alloc{};
  return {json, functions().free_json};
}

bool verifies(const Json& flattened_token, const Json& key) {
  const Functions& jose = functions();
  // One for each call, since their count of references is not atomic.
  const std::unique_ptr<jose_cfg_t, decltype(jose.free_settings)> settings{jose.new_settings(),
                                                                           jose.free_settings};
  if (!settings) throw std::bad_alloc{};
  jose.report_errors_to(settings.get(), ignore_error, nullptr);
  return jose.verify(settings.get(), flattened_token.get(), flattened_token.get(), key.get(), true);
}

}  // namespace ebb::modules::http_server::libjose
