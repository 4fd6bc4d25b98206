ebb_unit_tests(run_simulation ebb_simulation_harness ebb::runtime)
# Here the tests' own code is a good part of the running time.
target_compile_options(run_simulation_test PRIVATE $<$<CONFIG:Release>:-O2>)
# Sends each call of std::chrono::steady_clock::now() to steady_clock.cpp.
target_link_options(run_simulation_test PRIVATE LINKER:--wrap=_ZNSt6chrono3_V212steady_clock3nowEv)
