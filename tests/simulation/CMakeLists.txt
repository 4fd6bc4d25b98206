add_subdirectory(harness)
ebb_unit_tests(simulation ebb_simulation_harness)
# Here the tests' own code is half of the running time.
target_compile_options(simulation_test PRIVATE $<$<CONFIG:Release>:-O2>)
