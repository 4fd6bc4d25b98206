ebb_module(OpenSSL::Crypto)
