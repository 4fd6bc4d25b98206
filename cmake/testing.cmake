find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

# What tests find in their environment. The shared cases are optional: without them a test skips.
cmake_path(SET shared NORMALIZE ${PROJECT_SOURCE_DIR}/../shared)
set(EBB_TEST_ENVIRONMENT
  EBB=${PROJECT_BINARY_DIR}/ebb EBB_SHARED=${shared} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support
  PYTHONDONTWRITEBYTECODE=1)

# ebb_unit_tests(NAME LINK...): the *.cpp files of the current folder as the GoogleTest program NAME_test.
function(ebb_unit_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  ebb_configure(${name}_test)
  # Optimising the tests' own code would double the build and check nothing more.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main rapidcheck)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    NO_PRETTY_VALUES PROPERTIES TIMEOUT 300 ENVIRONMENT EBB_SHARED=${shared})
endfunction()

# ebb_script_test(NAME SCRIPT): a Python script that drives the binary as a user does.
function(ebb_script_test name script)
  cmake_path(GET script STEM stem)
  add_test(NAME ${name}.${stem} COMMAND Python3::Interpreter ${script})
  set_tests_properties(${name}.${stem} PROPERTIES
    TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT "${EBB_TEST_ENVIRONMENT}")
endfunction()

# ebb_script_tests(NAME [FOLDER]): each test_*.py of the folder, as such a test.
function(ebb_script_tests name)
  file(GLOB scripts CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${ARGN}/test_*.py)
  foreach(script ${scripts})
    ebb_script_test(${name} ${script})
  endforeach()
endfunction()

# ebb_manifest_tests(NAME [FOLDER]): each *.yaml of the folder, which passes if `ebb run` exits 0.
function(ebb_manifest_tests name)
  file(GLOB manifests CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${ARGN}/*.yaml)
  foreach(manifest ${manifests})
    cmake_path(GET manifest STEM stem)
    add_test(NAME ${name}.${stem} COMMAND ${PROJECT_BINARY_DIR}/ebb run ${manifest})
    set_tests_properties(${name}.${stem} PROPERTIES TIMEOUT 120 ENVIRONMENT EBB_LEDGER=memory)
  endforeach()
endfunction()
