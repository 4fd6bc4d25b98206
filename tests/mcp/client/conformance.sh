#!/bin/sh
# The suite gives its server's URL as an argument.
URL=$1 exec "$EBB" run "$(dirname "$0")/conformance.yaml"
