ebb_library(cel ebb::value fmt::fmt ${re2_LINK_LIBRARIES} OpenSSL::Crypto Boost::url ${CCTZ_LIBRARY})
