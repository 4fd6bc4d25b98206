ebb_module(${CCTZ_LIBRARY} PRIVILEGED "it parks the step engine's runs")
