ebb_library(http ebb::io ebb::context Boost::url ${CMAKE_DL_LIBS})
# Only its header: libcurl.cpp loads the library when it is first wanted.
target_include_directories(ebb_http SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
