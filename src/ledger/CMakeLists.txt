ebb_library(ledger ebb::value ebb::db fmt::fmt)
