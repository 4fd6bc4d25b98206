ebb_library(value fmt::fmt Boost::json)
ebb_public_headers(convert.hpp error.hpp stream.hpp text.hpp value.hpp)
