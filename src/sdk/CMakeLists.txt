ebb_library(sdk ebb::ledger ebb::rpc)
