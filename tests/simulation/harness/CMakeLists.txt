# What the ledger's simulation shares with that of runs, in tests/run_simulation.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ebb_simulation_harness STATIC ${sources})
ebb_configure(ebb_simulation_harness)
target_link_libraries(ebb_simulation_harness PUBLIC ebb::ledger GTest::gtest)
