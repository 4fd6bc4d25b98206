ebb_library(http ebb::io ebb::context Boost::url CURL::libcurl)
