ebb_library(context ebb::io ebb::value fmt::fmt)
