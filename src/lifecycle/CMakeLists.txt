ebb_library(lifecycle ebb::context)
ebb_public_headers(chain.hpp)
