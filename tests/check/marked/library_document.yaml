kind: Telo.Library
metadata: {name: Documents}
imports:
  Shop: {source: ./libraries/shop.yaml, variables: {currency: EUR}}
variables:
  region: {type: string, env: REGION}  # error: LIBRARY_ENV_KEY_REJECTED variables/region
  broken: {type: text}  # error: SCHEMA_COMPILE_ERROR
targets: []  # error: SCHEMA_VIOLATION 'targets' is not allowed
exports:
  kinds:
    - Shop.Till
    - Shop.Safe  # error: KIND_NOT_EXPORTED
    - Absent  # warning: INVALID_EXPORT no kind 'Absent'
  resources:
    - Shop.price
    - Shop.margin  # error: UNRESOLVED_REFERENCE add 'margin'
    - !ref tagged  # error: INVALID_EXPORT plain string
