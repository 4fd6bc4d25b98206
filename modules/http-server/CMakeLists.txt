ebb_module(ebb::http ebb::module_http_dispatch OpenSSL::Crypto ${CMAKE_DL_LIBS}
  PRIVILEGED "it drives the HTTP server")
# Only its headers: auth/libjose.cpp loads the library for a manifest that wants it.
pkg_check_modules(jose REQUIRED jose)
target_include_directories(ebb_module_http_server SYSTEM PRIVATE ${jose_INCLUDE_DIRS})
ebb_embed(ebb_module_http_server reference_assets reference.css reference.js)
