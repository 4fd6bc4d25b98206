kind: Telo.Application
metadata: {name: Catches}
imports: {Run: "ebb:run"}
---
kind: Telo.Definition
metadata: {name: Route}
capability: Telo.Mount
schema:
  properties:
    handler: {x-telo-ref: {kind: Telo.Executable, use: trigger.inbound}}
    catches:
      x-telo-outcome-list: catches
      x-telo-catches-for: handler
      x-telo-context: {type: object, properties: {error: {}}}
---
kind: Run.Sequence
metadata: {name: pay}
steps:
  - name: attempt
    try: [{name: swallowed, throw: {code: SWALLOWED}}]
    catch: [{name: replaced, throw: {code: DECLINED}}]
  - name: relay
    try: [{name: branch, if: true, then: [{name: late, throw: {code: !cel "'LATE'"}}]}]
    catch: [{name: rethrown, throw: {code: !cel error.code}}]
---
{kind: Run.Sequence, metadata: {name: order}, steps: [{name: pay, invoke: !ref pay}]}
---
{kind: Run.Sequence, metadata: {name: vague}, steps: [{name: any, throw: {code: !cel "'E' + 'RR'"}}]}
---
kind: Self.Route
metadata: {name: covered}
handler: !ref order
catches:
  - when: !cel "error.code in ['DECLINED', 'ERR_INPUT_INVALID'] || 'LATE' == error.code"
---
kind: Self.Route
metadata: {name: bare}
handler: !ref order  # error: UNCOVERED_THROW_CODE 'DECLINED', 'LATE'
---
kind: Self.Route
metadata: {name: wrong}
handler: !ref order
catches:
  - {}  # error: CATCHALL_NOT_LAST
  - when: !cel "error.code == 'DECLIND'"  # error: UNDECLARED_THROW_CODE did you mean 'DECLINED'?
  - when: !cel "error.code == 'SWALLOWED'"  # error: UNDECLARED_THROW_CODE
---
kind: Self.Route
metadata: {name: open}
handler: !ref vague
catches: []  # error: UNBOUNDED_UNION_NEEDS_CATCHALL
---
kind: Run.Sequence
metadata: {name: scoped}
with:
  - {kind: Self.Route, metadata: {name: inner}, handler: !ref pay}  # warning: UNCOVERED_THROW_CODE
steps: []
