ebb_unit_tests(kernel ebb::runtime)
ebb_embed(kernel_test probe_library ../support/probe.yaml)
target_compile_definitions(kernel_test PRIVATE EBB_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
