# A sanitizer's libraries link only into a program that is built with the same one.
if(NOT EBB_SANITIZERS)
  add_test(NAME package.installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(package.installed PROPERTIES TIMEOUT 600 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endif()
