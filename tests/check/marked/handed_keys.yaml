kind: Telo.Application
metadata: {name: HandedKeys}
imports: {Effect: "ebb:effect", Run: "ebb:run"}
---
kind: Telo.Definition
metadata: {name: Trigger}
capability: Telo.Service
schema:
  properties:
    always: {x-telo-ref: {kind: Telo.Executable, use: trigger.inbound}, x-ebb-hands-key: true}
    asked: {x-telo-ref: {kind: Telo.Executable, use: trigger.inbound}, x-ebb-hands-key: once}
    once: {}
---
kind: Telo.Definition
metadata: {name: Wrapped}
capability: Telo.Invocable
schema: {properties: {key: {type: string}}}
resources: [{kind: Effect.Boundary, metadata: {name: inner}, key: !cel self.key, steps: []}]
invoke: !ref inner
---
{kind: Effect.Boundary, metadata: {name: boundary}, keyLifetime: 1h, steps: []}
---
{kind: Effect.Boundary, metadata: {name: keyed}, key: k, steps: []}
---
{kind: Effect.Boundary, metadata: {name: idle}, keyLifetime: 1h, steps: []}  # error: KEY_SETTING_WITHOUT_KEY
---
{kind: Run.Value, metadata: {name: plain}, value: 1}
---
{kind: Self.Trigger, metadata: {name: fine}, always: !ref boundary, asked: !ref plain}
---
{kind: Self.Trigger, metadata: {name: off}, always: {kind: Self.Wrapped}, asked: !ref plain, once: false}
---
kind: Self.Trigger
metadata: {name: faulty}
always: !ref keyed  # error: HANDLER_REFUSES_KEY cannot have a `key` of its own
asked: !ref plain  # error: HANDLER_REFUSES_KEY make the handler a boundary or a workflow
once: {header: x}
---
{kind: Self.Wrapped, metadata: {name: wrapped}, key: k}
---
{kind: Self.Trigger, metadata: {name: deep}, always: !ref wrapped}  # error: HANDLER_REFUSES_KEY 'wrapped' calls
