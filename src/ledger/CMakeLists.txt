ebb_library(ledger ebb::context ebb::db ebb::io fmt::fmt OpenSSL::Crypto)
