ebb_module(${CCTZ_LIBRARY})
