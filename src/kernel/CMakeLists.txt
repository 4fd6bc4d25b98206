ebb_library(kernel ebb::value ebb::io ebb::context ebb::lifecycle ebb::rpc ebb::cel ebb::schema ebb::manifest ebb::check
  Boost::url)
ebb_public_headers(config.hpp controller.hpp runtime.hpp work.hpp)

foreach(host "javascript;typescript/src/*.js" "python;python/ebb/*.py")
  list(POP_FRONT host language)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/sdk/${host})
  ebb_embed(ebb_kernel ${language}_host ${files})
endforeach()
set_source_files_properties(hosts/embedded_hosts.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
