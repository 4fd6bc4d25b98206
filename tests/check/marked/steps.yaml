kind: Telo.Application
metadata: {name: Steps}
imports: {Run: "ebb:run"}
targets:
  - {ref: !ref flow, when: true}
  - {ref: !ref flow, inputs: {}}  # error: SCHEMA_VIOLATION cannot also have 'inputs'
  - {when: true}  # error: SCHEMA_VIOLATION give it one of invoke, ref
---
kind: Run.Sequence
metadata: {name: flow}
steps:
  - {name: idle}  # error: SCHEMA_VIOLATION does nothing
  - {value: 1}  # error: SCHEMA_VIOLATION missing required property 'name'
  - {name: both, value: 1, throw: {code: E}}  # error: SCHEMA_VIOLATION cannot also have 'throw'
  - {name: half, while: false}  # error: SCHEMA_VIOLATION missing required property 'do'
  - {name: guarded, when: true, try: []}
  - {name: unguarded, when: true, throw: {code: E}}  # warning: UNKNOWN_FIELD 'when'
  - {name: wordy, throw: {code: E, mesage: m}}  # error: SCHEMA_VIOLATION did you mean 'message'?
  - {name: misspelt, invok: {}}  # error: SCHEMA_VIOLATION did you mean 'invoke'?
  - {name: idle, value: 2}  # warning: DUPLICATE_STEP_NAME
  - name: nested
    if: "1 > 0"  # error: SCHEMA_VIOLATION put !cel before an expression
    then:
      - name: deep
        invoke: {kind: Run.Value, value: 1}
        input: {}  # error: SCHEMA_VIOLATION did you mean 'inputs'?
        retry: {attempts: -1}  # error: SCHEMA_VIOLATION /retry/attempts
