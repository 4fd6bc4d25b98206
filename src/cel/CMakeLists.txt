ebb_library(cel ebb::value fmt::fmt PkgConfig::re2 OpenSSL::Crypto Boost::url ${CCTZ_LIBRARY})
