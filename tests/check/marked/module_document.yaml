kind: Telo.Application
metadata:
  name: Documents
  version: 1  # warning: METADATA_INVALID_TYPE must be a string
  licence: MIT  # warning: METADATA_UNKNOWN_FIELD did you mean 'license'?
  deprecated: true  # warning: INVALID_DEPRECATION reason
  owner: payments
requires:
  telo: ^0.79.0  # error: REQUIRES_INVALID Write '>=0.79.0'
  python: ">=3.0.0"  # error: REQUIRES_INVALID not a known axis
imports:
  Plain: ./libraries/shop.yaml  # error: IMPORT_INPUT_MISSING 'currency'
  Wrong:
    source: ./libraries/shop.yaml
    runtime: nodejs  # error: UNSUPPORTED_FIELD 'runtime'
    variables:
      currency: GBP  # warning: SCHEMA_VIOLATION EUR
      limt: 3  # error: SCHEMA_VIOLATION did you mean 'limit'?
  Right:
    source: ./libraries/shop.yaml
    variables: {currency: !cel variables.used, limit: null}
  Embeds:
    source: ./libraries/shop.yaml
    variables:
      currency: !include-text libraries/currency.txt  # error: INCLUDE_OUTSIDE_RESOURCE
variables:
  used: {env: USED, type: string}
  idle: {env: IDLE, type: string}  # warning: UNUSED_DECLARATION variables.idle
secrets:
  unbound: {type: string}  # error: SCHEMA_VIOLATION 'env' | warning: UNUSED_DECLARATION
target: []  # error: SCHEMA_VIOLATION did you mean 'targets'?
logging:
  level: eror  # error: SCHEMA_VIOLATION did you mean 'error'?
  redact: {paths: ["a..b", user.token]}  # error: INVALID_REDACTION_PATH a..b
  sinks:
    - {kind: Telo.ConsoleSink, on_full: block}  # error: LOG_SINK_ON_FULL_UNSUPPORTED
---
kind: Telo.Import
metadata: {name: Right}  # error: DUPLICATE_IMPORT_ALIAS
source: ebb:run
