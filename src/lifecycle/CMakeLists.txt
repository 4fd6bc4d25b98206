ebb_library(lifecycle ebb::context)
