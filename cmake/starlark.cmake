# ebb-starlark, the host of Starlark.Script. It is built with `ebb` where Go and its library are installed.
find_program(EBB_GO go)
find_path(EBB_GOPATH src/go.starlark.net/starlark PATHS /usr/share/gocode ENV GOPATH NO_DEFAULT_PATH)
if(NOT EXISTS ${EBB_GO} OR NOT EXISTS ${EBB_GOPATH}/src/go.starlark.net/starlark)
  return()
endif()

set(starlark_host ${PROJECT_BINARY_DIR}/ebb-starlark)
file(GLOB starlark_sources CONFIGURE_DEPENDS sdk/starlark/*.go)
# Without modules, Go takes the library from GOPATH and downloads nothing.
add_custom_command(OUTPUT ${starlark_host} DEPENDS ${starlark_sources}
  COMMAND ${CMAKE_COMMAND} -E env GO111MODULE=off GOPATH=${EBB_GOPATH} GOCACHE=${PROJECT_BINARY_DIR}/go-cache
    ${EBB_GO} build -ldflags=-s -o ${starlark_host} ${starlark_sources}
  COMMAND ${CMAKE_COMMAND} -E touch ${starlark_host}
  COMMENT "Building ebb-starlark" VERBATIM)
add_custom_target(ebb-starlark-host DEPENDS ${starlark_host})
add_dependencies(ebb ebb-starlark-host)

include(GNUInstallDirs)
set(starlark_docs ${CMAKE_INSTALL_DOCDIR}-starlark)
install(PROGRAMS ${starlark_host} TYPE BIN COMPONENT starlark)
install(FILES LICENSE RENAME copyright DESTINATION ${starlark_docs} COMPONENT starlark)
# A Go program contains Go's runtime and each library that it imports, whose licences ask for their notices.
file(GLOB starlark_notices /usr/share/doc/golang-[0-9]*-src/copyright
  /usr/share/doc/golang-starlark-dev/copyright /usr/share/doc/golang-golang-x-sys-dev/copyright)
foreach(notice ${starlark_notices})
  cmake_path(GET notice PARENT_PATH folder)
  cmake_path(GET folder FILENAME package)
  install(FILES ${notice} RENAME ${package} DESTINATION ${starlark_docs}/notices COMPONENT starlark)
endforeach()

set(CPACK_DEBIAN_STARLARK_PACKAGE_NAME ebb-starlark)
set(CPACK_DEBIAN_STARLARK_DESCRIPTION "The program that runs the Starlark scripts of Ebb's manifests.")
set(CPACK_DEBIAN_STARLARK_PACKAGE_ENHANCES ebb)
