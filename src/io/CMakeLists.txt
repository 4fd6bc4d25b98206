ebb_library(io ebb::value Boost::context Threads::Threads)
