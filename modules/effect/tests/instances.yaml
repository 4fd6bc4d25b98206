# Actions that have several instances at once: through a template, and under `with:` in parallel turns.
kind: Telo.Application
metadata: { name: Instances, version: 1.0.0 }
logging: { level: fatal }
imports: { Effect: "ebb:effect", Run: "ebb:run", Assert: "ebb:assert" }
targets: [!ref main]
---
kind: Telo.Definition
metadata: { name: Booking }
capability: Telo.Invocable
schema: { type: object, properties: { what: { type: string } } }
resources:
  - kind: Effect.Action
    metadata: { name: book }
    id: !cel "'book.' + self.what"
    execute: { invoke: { kind: Run.Value, value: booked } }
    recover: { invoke: { kind: Run.Value, value: cancelled } }
invoke: !ref book
---
kind: Effect.Rollback
metadata: { name: rollback }
---
kind: Effect.Boundary
metadata: { name: trip }
steps:
  - { name: flight, invoke: { kind: Self.Booking, what: flight } }
  - name: rooms
    invoke:
      kind: Run.Iteration
      collection: [1, 2]
      concurrency: 2
      steps: [{ name: room, invoke: !ref room }]
  - { name: undo, invoke: !ref rollback }
outputs: { undone: !cel "steps.undo.result.units.map(unit, unit.effectIds[0])" }
---
kind: Self.Booking
metadata: { name: room }
what: room
---
kind: Run.Sequence
metadata: { name: scoped }
with:
  - kind: Effect.Action
    metadata: { name: local }
    execute: { invoke: { kind: Run.Value, value: done } }
    recover: { invoke: { kind: Run.Value, value: undone } }
steps:
  - { name: act, invoke: !ref local }
  - name: undo
    invoke: { kind: Effect.Recover }
    inputs: { receipt: !cel "steps.act.receipt" }
outputs: { status: !cel "steps.undo.result.status" }
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - { name: trip, invoke: !ref trip }
  - name: turns
    invoke:
      kind: Run.Projection
      collection: [1, 2, 3]
      concurrency: 3
      steps: [{ name: turn, invoke: !ref scoped }]
      outputs: { status: !cel "steps.turn.result.status" }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "steps.trip.result.undone + steps.turns.result.map(turn, turn.status)"
      expected: [book.room, book.room, book.flight, recovered, recovered, recovered]
