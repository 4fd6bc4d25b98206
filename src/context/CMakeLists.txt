ebb_library(context ebb::io ebb::value fmt::fmt)
ebb_public_headers(context.hpp log.hpp zone.hpp)
