ebb_unit_tests(http ebb::http)
if(EBB_SANITIZERS MATCHES undefined)
  target_compile_definitions(http_test PRIVATE EBB_UBSAN)
endif()
