# portable/ebb in the build folder: the objects of `ebb` linked a second time, so that it needs only glibc. It
# allocates with glibc too, since Debian has no static mimalloc. notices.sh lists the libraries that go into it.

add_executable(portable cctz.cpp fmt.cpp)
ebb_configure(portable)
set_target_properties(portable PROPERTIES OUTPUT_NAME ebb RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/portable)

# By file: linking a target would bring the shared libraries that it names.
ebb_links_of(ebb layers)
set(archives "")
foreach(layer ${layers})
  get_target_property(type ${layer} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    list(APPEND archives $<TARGET_FILE:${layer}>)
  endif()
endforeach()
add_dependencies(portable ebb)
list(JOIN archives , group)
target_link_libraries(portable PRIVATE $<TARGET_OBJECTS:ebb> "$<LINK_GROUP:RESCAN,${group}>"
  Boost::context Boost::json Boost::url
  -l:libabsl_time_zone.a -l:libcrypto.a -l:libfyaml.a -l:libre2.a -l:libsqlite3.a -l:libz.a)

# The libraries that it loads bring their own libcrypto and libz, and must not bind to ours: so it exports none.
target_link_options(portable PRIVATE -static-libstdc++ -static-libgcc -s LINKER:--exclude-libs,ALL,--gc-sections)
