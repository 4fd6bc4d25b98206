file(GLOB suites CONFIGURE_DEPENDS tests/*.test.mjs)
foreach(suite ${suites})
  cmake_path(GET suite STEM stem)
  add_test(NAME typescript.${stem} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/run.sh ${suite})
  set_tests_properties(typescript.${stem} PROPERTIES
    TIMEOUT 300 SKIP_RETURN_CODE 77 ENVIRONMENT "${EBB_TEST_ENVIRONMENT}")
endforeach()
