ebb_library(io ebb::value Boost::context Threads::Threads)
ebb_public_headers(cancellation.hpp)
