ebb_library(kernel ebb::value ebb::io ebb::context ebb::lifecycle ebb::cel ebb::schema ebb::manifest ebb::check)
ebb_public_headers(config.hpp controller.hpp runtime.hpp work.hpp)
