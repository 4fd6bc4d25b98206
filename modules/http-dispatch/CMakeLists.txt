ebb_module(ebb::http PRIVILEGED "it writes HTTP responses, and adds passes to the checker")
