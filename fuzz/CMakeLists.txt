# ebb_fuzzer(NAME LINK...): NAME.cpp as the libFuzzer program fuzz_NAME.
function(ebb_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  ebb_configure(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

ebb_fuzzer(cel ebb::cel)
ebb_fuzzer(templates ebb::cel)
ebb_fuzzer(durations ebb::cel)
ebb_fuzzer(encoding ebb::value)
ebb_fuzzer(env ebb::manifest)

# These two take only what they need from modules/, so that no fuzzer waits for the kernel to compile.
ebb_fuzzer(cron ebb::value ${CCTZ_LIBRARY})
target_sources(fuzz_cron PRIVATE ../modules/scheduler/cron_expression.cpp ../modules/scheduler/cron_calendar.cpp)

ebb_fuzzer(loader ebb::check)
target_include_directories(fuzz_loader PRIVATE ${PROJECT_BINARY_DIR}/src/runtime/embedded)
