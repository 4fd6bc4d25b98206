ebb_library(value fmt::fmt Boost::json)
