ebb_script_tests(sdk_drill)

# A short drill: one kill and one freeze each of the parent, the child and both.
foreach(language typescript python)
  foreach(store sqlite postgres)
    set(name sdk_drill.${language}.${store})
    add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/drill.py
      ${language} ${store} --kills 3 --freezes 3 --seed 6)
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT "${EBB_TEST_ENVIRONMENT}")
  endforeach()
endforeach()
