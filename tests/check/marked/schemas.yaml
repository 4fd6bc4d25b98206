kind: Telo.Library
metadata: {name: Schemas}
imports:
  Shop: {source: ./libraries/shop.yaml, variables: {currency: EUR}}
---
kind: Telo.Definition
metadata: {name: Slots}
capability: Telo.Invocable
schema:
  examples: [{a: !ref anything}]
  properties:
    a: {x-telo-ref: Shop.Stor}  # error: X_TELO_REF_UNRESOLVED did you mean 'Shop.Store'?
    b: {x-telo-ref: Shop.Safe}  # error: KIND_NOT_EXPORTED
    c: {x-telo-ref: "telo#Invocable"}  # warning: X_TELO_REF_LEGACY_IDENTITY
    d: {x-telo-ref: {kind: Shop.Till}}  # error: X_TELO_REF_MISSING_USE
    e: {x-telo-ref: {use: call}}  # error: X_TELO_REF_MISSING_KIND
    f: {x-telo-ref: {kind: Shop.Till, use: cal}}  # error: X_TELO_REF_INVALID_USE did you mean 'call'?
    g:
      anyOf:
        - x-telo-ref: {kind: Shop.Till, use: call}
        - x-telo-ref: {kind: Shop.Store, use: dependency}  # error: X_TELO_REF_USE_CONFLICT
    h: {x-telo-type: Telo.Byte}  # error: X_TELO_TYPE_UNKNOWN did you mean 'Telo.Bytes'?
    i: {x-telo-type: {name: Telo.Stream, item: Telo.Bytes}}  # error: X_TELO_TYPE_ARGUMENT_UNKNOWN
    j: {$ref: "telo://Shop/Money"}
    k: {$ref: "telo://Shop/Cash"}  # error: SCHEMA_TYPE_REF_UNRESOLVED 'Cash'
    l: {$ref: "telo://Mall/Money"}  # error: SCHEMA_TYPE_REF_UNKNOWN_ALIAS 'Mall'
    m: {x-telo-schema-from: sibling}  # error: INVALID_SCHEMA_FROM
    n: {x-telo-schema-from: Shop.Till/$defs/Absent}  # error: SCHEMA_FROM_MISSING_PATH
    p: {x-telo-stream: true}  # warning: X_TELO_TYPE_DEPRECATED x-telo-type: Telo.Stream
    q: {x-telo-binary: true}  # warning: X_TELO_TYPE_DEPRECATED x-telo-type: Telo.Bytes
    r: {x-telo-type: TcpPort}  # warning: X_TELO_TYPE_DEPRECATED x-telo-type: Telo.TcpPort
    s: {x-telo-ref: Shop.Till, type: string}  # warning: X_TELO_REF_SCALAR_TYPE
    o: !ref Absent  # error: UNRESOLVED_REFERENCE
---
kind: Telo.JsonSchema
metadata: {name: Slots}  # error: DUPLICATE_SCHEMA_ID
schema:
  properties:
    id: {pattern: "("}  # error: SCHEMA_COMPILE_ERROR
---
kind: Telo.JsonSchema
metadata: {name: Ouroboros}
schema: {}
extends:
  - Ouroboros  # error: EXTENDS_CYCLE
  - Absent  # error: CONTRACT_TYPE_NOT_FOUND
rules:
  - {condition: "this >", code: BROKEN}  # error: CEL_SYNTAX_ERROR
