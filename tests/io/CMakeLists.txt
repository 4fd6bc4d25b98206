ebb_unit_tests(io ebb::io)
target_compile_definitions(io_test PRIVATE $<$<BOOL:${EBB_SANITIZERS}>:EBB_SANITIZED>)
