file(GLOB suites CONFIGURE_DEPENDS *.test.mjs)
foreach(suite ${suites})
  cmake_path(GET suite STEM stem)
  add_test(NAME mcp.recipes.${stem} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${suite})
  set_tests_properties(mcp.recipes.${stem} PROPERTIES
    TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT "${EBB_TEST_ENVIRONMENT}")
endforeach()
