add_executable(workspace main.cpp)
ebb_configure(workspace)
target_link_libraries(workspace PRIVATE ebb::runtime)

# The second run would fail if the first had left a folder behind.
add_test(NAME examples.controller
  COMMAND sh -c "\"$0\" \"$1\" && \"$0\" \"$1\"" $<TARGET_FILE:workspace> ${CMAKE_CURRENT_SOURCE_DIR})
