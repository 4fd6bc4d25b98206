ebb_module(OpenSSL::Crypto ${re2_LINK_LIBRARIES})
