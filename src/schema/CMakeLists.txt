ebb_library(schema ebb::io ebb::value Boost::url PkgConfig::re2)
