kind: Telo.Application
metadata: {name: References}
imports:
  Run: ebb:run
  Shop: {source: ./libraries/shop.yaml, variables: {currency: EUR}}
targets:
  - !ref caller
  - caller  # error: INVALID_REFERENCE_FORM write it as '!ref caller'
  - !ref answer  # warning: REFERENCE_KIND_MISMATCH call it with a step
  - !ref Shape  # error: REFERENCE_KIND_MISMATCH 'Telo.Runnable' or 'Telo.Service'
---
{kind: Run.Value, metadata: {name: answer}, value: 42}
---
{kind: Telo.JsonSchema, metadata: {name: Shape}, schema: {}}
---
kind: Run.Sequence
metadata: {name: caller}
with:
  - {kind: Run.Value, metadata: {name: scoped}, value: 1}
  - {kind: Run.Detach, metadata: {name: lenient}, invoke: !ref outsider}  # warning: REFERENCE_KIND_MISMATCH
  - kind: Run.Detach
    metadata: {name: dated}
    invoke: {kind: Run.Value, name: scoped}  # warning: INVALID_REFERENCE_FORM
  - !ref answer  # error: SCOPE_ENTRY_NOT_INLINE
steps:
  - {name: a, invoke: !ref scoped}
  - {name: b, invoke: !ref Self.answer}
  - {name: c, invoke: !ref Shop.price}
  - {name: d, invoke: !ref anwser}  # error: UNRESOLVED_REFERENCE did you mean 'answer'?
  - {name: e, invoke: !ref Shop.margin}  # error: UNRESOLVED_REFERENCE exports.resources
  - {name: f, invoke: !ref Shop.Till}  # error: UNRESOLVED_REFERENCE it is a kind
  - {name: g, invoke: !ref Mall.price}  # error: UNRESOLVED_REFERENCE nothing is imported as 'Mall'
  - {name: h, invoke: {kind: Run.Value, name: answer}}  # error: INVALID_REFERENCE_FORM '!ref answer'
  - {name: i, invoke: {value: 1}}  # error: INVALID_REFERENCE no 'kind'
  - {name: j, invoke: !cel "'answer'"}  # error: INVALID_REFERENCE_FORM cannot be computed
  - {name: k, invoke: !ref Shape}  # error: REFERENCE_KIND_MISMATCH cannot be invoked in a step
  - {name: l, value: !ref answer}  # error: INVALID_REFERENCE takes a value
---
kind: Run.Sequence
metadata: {name: outsider}
steps:
  - {name: a, invoke: !ref scoped}  # error: UNRESOLVED_REFERENCE 'scoped' not found
---
kind: Shop.Till
metadata: {name: till}
number: 1
store: !ref answer  # error: REFERENCE_KIND_MISMATCH does not implement 'Shop.Store'
---
kind: Telo.Definition
metadata: {name: Gate}
capability: Telo.Invocable
schema:
  type: object
  properties:
    detach: {type: boolean, x-telo-eval: compile}
    body: {x-telo-ref: {kind: Telo.Executable, use: {by: /detach, cases: {false: call, true: detached}}}}
---
kind: Self.Gate
metadata: {name: gate}
body: !ref answer
detach: !cel "1 > 2"  # error: X_TELO_REF_DYNAMIC_SELECTOR
