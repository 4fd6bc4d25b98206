ebb_library(ledger ebb::value)
