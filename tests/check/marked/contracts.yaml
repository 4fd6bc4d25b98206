kind: Telo.Application
metadata: {name: Contracts}
imports: {Run: "ebb:run"}
targets:
  - !ref greet  # error: CONTRACT_INPUTS_AT_RUN_SITE requires 'who'
---
kind: Telo.JsonSchema
metadata: {name: Greeting}
schema:
  type: object
  additionalProperties: false
  required: [who, tone]
  properties: {who: {type: string}, tone: {type: string, default: warm}}
---
{kind: Run.Sequence, metadata: {name: greet}, inputType: !ref Greeting, steps: []}
---
kind: Run.Sequence
metadata: {name: caller}
outputType: Greting  # error: CONTRACT_TYPE_NOT_FOUND 'Greting'
steps:
  - {name: literal, invoke: !ref greet, inputs: {who: Ada}}
  - {name: computed, invoke: !ref greet, inputs: {who: !cel "'A' + 'da'"}}
  - {name: mistyped, invoke: !ref greet, inputs: {who: 7}}  # error: CONTRACT_INPUTS_MISMATCH /who must be string
  - {name: lacking, invoke: !ref greet, inputs: {}}  # error: CONTRACT_INPUTS_MISMATCH 'who'
  - {name: extra, invoke: !ref greet, inputs: {who: Ada, tome: x}}  # error: CONTRACT_INPUTS_MISMATCH mean 'tone'?
  - name: nested
    invoke:
      kind: Run.Sequence
      steps: [{name: inner, invoke: !ref greet, inputs: {}}]  # warning: CONTRACT_INPUTS_MISMATCH
---
kind: Run.Choice
metadata: {name: table}
outputType: !ref Greeting
choices:
  - {when: true, value: {who: Ada}}
  - {when: false, value: {who: 7}}  # error: SCHEMA_VIOLATION `choices[1].value` does not satisfy
---
kind: Telo.Abstract
metadata: {name: Hook}
capability: Telo.Invocable
inputType: {type: object, properties: {event: {type: string}}}
---
kind: Telo.Definition
metadata: {name: Needy}
extends: Self.Hook
inputType: {type: object, required: [event, token]}
---
kind: Telo.Definition
metadata: {name: Source}
capability: Telo.Invocable
schema: {properties: {hook: {x-telo-ref: {kind: Self.Hook, use: call}}}}
---
kind: Self.Source
metadata: {name: source}
hook: {kind: Self.Needy}  # error: CONTRACT_SLOT_INPUTS_UNSATISFIABLE requires 'token'
