ebb_library(rpc ebb::io fmt::fmt)
