add_test(NAME examples.checkout COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo.sh $<TARGET_FILE:ebb>)
