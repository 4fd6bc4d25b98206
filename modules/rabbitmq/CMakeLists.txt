pkg_check_modules(librabbitmq REQUIRED librabbitmq>=0.11)
ebb_module(ebb::module_queue Boost::url ${CMAKE_DL_LIBS} PRIVILEGED "it waits on its own sockets, and reports to the send around it")
# Only their headers: librabbitmq.cpp loads the library when it is first wanted, and it brings OpenSSL.
target_include_directories(ebb_module_rabbitmq SYSTEM PRIVATE ${librabbitmq_INCLUDE_DIRS} ${OPENSSL_INCLUDE_DIR})
