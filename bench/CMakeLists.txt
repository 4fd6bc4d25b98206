add_executable(ledger_bench ledger_bench.cpp)
ebb_configure(ledger_bench)
target_link_libraries(ledger_bench PRIVATE ebb::ledger)
