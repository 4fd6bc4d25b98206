add_executable(cpp_actor cpp/actor.cpp cpp/main.cpp cpp/verbs.cpp)
ebb_configure(cpp_actor)
target_compile_options(cpp_actor PRIVATE -O0)
target_link_libraries(cpp_actor PRIVATE ebb::runtime)

foreach(language cpp typescript python mixed)
  add_test(NAME controllers.${language} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/suite.py ${language})
  set_tests_properties(controllers.${language} PROPERTIES
    TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT "${EBB_TEST_ENVIRONMENT};CPP_ACTOR=$<TARGET_FILE:cpp_actor>")
endforeach()
