ebb_module(PRIVILEGED "its scripts run in a host process")
