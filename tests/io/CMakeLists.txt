ebb_unit_tests(io ebb::io)
if(EBB_SANITIZERS)
  target_compile_definitions(io_test PRIVATE EBB_SANITIZED)
endif()
