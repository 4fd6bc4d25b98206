# A sanitizer's libraries link only into a program that is built with the same one.
if(NOT EBB_SANITIZERS)
  add_test(NAME package.installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(package.installed PROPERTIES TIMEOUT 600 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endif()

# The portable binary has tests of its own, and takes those of the parts that it links differently.
if(EBB_PORTABLE)
  list(FILTER EBB_TEST_ENVIRONMENT EXCLUDE REGEX "^EBB=")
  list(APPEND EBB_TEST_ENVIRONMENT EBB=${PROJECT_BINARY_DIR}/portable/ebb)
  ebb_script_test(portable ${CMAKE_CURRENT_SOURCE_DIR}/test_portable.py)
  ebb_script_test(portable ${PROJECT_SOURCE_DIR}/modules/http-client/tests/test_tls.py)
  ebb_script_test(portable ${PROJECT_SOURCE_DIR}/modules/scheduler/tests/test_schedules.py)
  ebb_script_test(portable ${PROJECT_SOURCE_DIR}/tests/conformance/test_telo_cases.py)
endif()
