# `cmake --install` gives every component, and each is a Debian package: `program` is ebb, `development` ebb-dev,
# and starlark.cmake has the third.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS ebb COMPONENT program)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_FILE \"${PROJECT_BINARY_DIR}/ebb.1\"
  COMMAND \"${PROJECT_SOURCE_DIR}/tools/man_page.py\" \"$<TARGET_FILE:ebb>\")" COMPONENT program)
install(FILES ${PROJECT_BINARY_DIR}/ebb.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
install(FILES packaging/completion.bash RENAME ebb
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT program)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(FILES packaging/alerts.yml TYPE DOC COMPONENT program)
install(FILES LICENSE RENAME copyright TYPE DOC COMPONENT program)

get_property(libraries GLOBAL PROPERTY EBB_LIBRARIES)
list(REMOVE_ITEM libraries ebb_console ebb_sdk)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ebb)
install(TARGETS ${libraries} EXPORT ebb-targets
  ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/ebb COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ebb TYPE INCLUDE COMPONENT development)
install(EXPORT ebb-targets NAMESPACE ebb:: DESTINATION ${config_folder} COMPONENT development)
write_basic_package_version_file(ebb-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/ebb-config.cmake ${PROJECT_BINARY_DIR}/ebb-config-version.cmake
  DESTINATION ${config_folder} COMPONENT development)
install(FILES LICENSE RENAME copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}-dev COMPONENT development)

option(EBB_PORTABLE "Also link an ebb that needs only glibc; needs the `portable` packages of tools/packages.txt" OFF)
if(EBB_PORTABLE)
  add_subdirectory(packaging/portable)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Ebb project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME ebb)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION
  "Runs Telo manifests, and keeps a durable receipt for each outside change,\nso that it is undone even after a crash.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
# What dpkg-shlibdeps cannot see: the libraries that are loaded on first use, and data.
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS "libcurl4 (>= 7.87), libpq5 (>= 15), ca-certificates, tzdata")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS "libjose0 (>= 11), librabbitmq4 (>= 0.11)")

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME ebb-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The headers and static libraries of Ebb's C++ API, for find_package(ebb).")
# What ebb-config.cmake finds and the libraries link, and what they load on first use.
set(development_needs pkg-config libboost1.81-dev libboost-context1.81-dev libboost-json1.81-dev libboost-url1.81-dev
  libcctz-dev libfmt-dev libfyaml-dev libre2-dev libsqlite3-dev libssl-dev zlib1g-dev
  ${CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS})
list(JOIN development_needs ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_RECOMMENDS ${CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS})
include(CPack)
