ebb_library(schema ebb::cel ebb::io ebb::value Boost::url ${re2_LINK_LIBRARIES})
