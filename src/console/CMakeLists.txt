ebb_library(console ebb::ledger ebb::http ebb::module_durable_local OpenSSL::Crypto)
file(GLOB page CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} page/*)
ebb_embed(ebb_console page ${page})
