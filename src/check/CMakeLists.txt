ebb_library(check ebb::manifest ebb::context fmt::fmt)
