kind: Telo.Library
metadata:
  name: DurableLocal
  version: 0.2.0
  description: Durable runs inside this process, recorded in a journal of your choice.
imports:
  Durable: ebb:durable
exports:
  kinds: [Workflow, Journal, Resumer, Deliver, Status, Result, Cancel, Schedule, Resume, Retry]
---
kind: Telo.Definition
metadata:
  name: Workflow
  description: Starts a run whose steps are recorded, so that it goes on where it stopped.
capability: Telo.Invocable
extends: Durable.Run
throws:
  codes:
    ERR_DURABLE_RUN_EXISTS:
      description: The id is taken, and `onConflict` is `reject` or the run is another workflow's.
      x-ebb-optional: true
    EFFECT_KEY_MISMATCH:
      description: A trigger handed it a key whose run has other inputs.
      x-ebb-optional: true
schema:
  type: object
  x-ebb-takes-key: { insteadOf: runId }
  required: [journal, steps]
  additionalProperties: false
  properties:
    journal:
      description: Where the runs are recorded.
      x-telo-ref: { kind: Self.Journal, use: dependency }
    runId:
      description: The id of the run. By default one is generated.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    onConflict:
      description: If that id is taken, `attach` answers with the existing run and `reject` fails.
      type: string
      enum: [attach, reject]
      default: attach
    steps:
      description: The body. It sees `inputs` and, in an application that imports Effect, `boundary.ref`.
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
      x-telo-topology-role: steps
      x-ebb-separate-run:
        reason: a run goes on after the call that started it has returned, perhaps in another process
        rejoinedBy: runId
      x-telo-provides-zone:
        replayed: a resumed run takes each finished step and each decision from its journal
      x-telo-context:
        type: object
        properties:
          inputs: {}
          boundary: { type: object, additionalProperties: false, properties: { ref: {} } }
    inputs:
      description: What the steps see as `inputs`. By default, the call's.
      type: object
      additionalProperties: true
      x-telo-context: { type: object, properties: { inputs: {} } }
    outputs:
      description: The run's result. By default, `steps` with the result of every step.
      type: object
      additionalProperties: true
      x-telo-context:
        type: object
        properties:
          inputs: {}
          steps: {}
          boundary: { type: object, additionalProperties: false, properties: { ref: {} } }
    maxLiveRuns:
      description: How many runs may have begun and not ended, across all processes. Others are queued, for a Resumer to start.
      type: integer
      minimum: 1
      x-telo-eval: compile
---
kind: Telo.Abstract
metadata:
  name: Journal
  description: Stores runs and their records. Of two writers of one record, the first wins.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: Resumer
  description: Claims and continues the runs of a workflow that are due or were interrupted.
capability: Telo.Service
schema:
  type: object
  required: [workflow]
  additionalProperties: false
  properties:
    workflow:
      description: Whose runs to continue.
      x-telo-ref: { kind: Self.Workflow, use: detached }
    interval:
      description: How often to look.
      type: string
      x-telo-eval: compile
      default: 5s
---
kind: Telo.Definition
metadata:
  name: Deliver
  description: Hands a value to the run that awaits a token.
capability: Telo.Invocable
throws:
  codes:
    ERR_DURABLE_PAYLOAD_INVALID:
      description: The payload is not what the `outputType` of `await` declares.
inputType: { type: object, additionalProperties: true }
outputType:
  type: object
  required: [delivered]
  additionalProperties: false
  properties:
    delivered: { type: boolean, description: False if the event was refused. }
    run: { type: string, description: The run that got it. }
    kept: { type: boolean, description: True if it is stored until a run awaits it. }
    reason: { type: string, enum: [early, duplicate, late], description: Why it was refused. }
schema:
  type: object
  required: [journal, token]
  additionalProperties: false
  properties:
    journal:
      description: Where the runs are recorded.
      x-telo-ref: { kind: Self.Journal, use: dependency }
    await:
      description: The wait whose `outputType` the payload must match. Without it, anything goes.
      x-telo-ref: { kind: Durable.Await, use: schema }
    token:
      description: The address that the run awaits.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    payload:
      description: The value.
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
      x-telo-schema-from: await/outputType
    keep:
      description: How long to store an event that comes before its wait, as in `24h`. By default it is refused.
      type: string
      x-telo-eval: compile
    id:
      description: The sender's name for the event. A second one with this token and id is refused.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata:
  name: Status
  description: Tells what a run is doing, and what it waits for.
capability: Telo.Invocable
inputType:
  type: object
  additionalProperties: true
  properties:
    run: { type: string, description: The id of the run. }
outputType:
  type: object
  required: [run, status]
  additionalProperties: false
  properties:
    run: { type: string }
    status: { type: string, enum: [unknown, scheduled, queued, running, parked, held, completed, failed, cancelled] }
    reason: { type: string, description: Why it is held. }
    dueAt: { type: integer }
    parked:
      type: object
      additionalProperties: false
      properties: { path: { type: string }, resource: { type: string } }
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal:
      description: Where the runs are recorded.
      x-telo-ref: { kind: Self.Journal, use: dependency }
    run:
      description: The id of the run. By default, `inputs.run`.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata:
  name: Result
  description: Gives what a run returned or failed with.
capability: Telo.Invocable
inputType:
  type: object
  additionalProperties: true
  properties:
    run: { type: string, description: The id of the run. }
outputType:
  type: object
  required: [run, status]
  additionalProperties: true
  properties:
    run: { type: string }
    status: { type: string, enum: [unknown, scheduled, queued, running, parked, held, completed, failed, cancelled] }
    reason: { type: string, description: Why it is held. }
    error: { type: object, additionalProperties: true }
    collapsedRegions: { type: integer, description: How many regions were recorded as one. }
    collapseReasons: { type: array, items: { type: string }, description: Their authors' reasons. }
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal:
      description: Where the runs are recorded.
      x-telo-ref: { kind: Self.Journal, use: dependency }
    run:
      description: The id of the run. By default, `inputs.run`.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    wait:
      description: How long to wait for the run to end. By default, not at all.
      type: string
      x-telo-eval: compile
    poll:
      description: How often to look meanwhile.
      type: string
      x-telo-eval: compile
      default: 100ms
    withInputs:
      description: Whether to give the run's `inputs` too, as for checking whose run it is.
      type: boolean
      x-telo-eval: compile
---
kind: Telo.Definition
metadata:
  name: Cancel
  description: Ends an unfinished run. It makes no new call but those of a `finally`.
capability: Telo.Invocable
inputType:
  type: object
  additionalProperties: true
  properties:
    run: { type: string, description: The id of the run. }
outputType:
  type: object
  required: [run, cancelled, status]
  additionalProperties: false
  properties:
    run: { type: string }
    cancelled: { type: boolean }
    status: { type: string }
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal:
      description: Where the runs are recorded.
      x-telo-ref: { kind: Self.Journal, use: dependency }
    run:
      description: The id of the run. By default, `inputs.run`.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    reason:
      description: Kept with the run.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata:
  name: Schedule
  description: Records a run for a Resumer to start later.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
outputType:
  type: object
  required: [runId, scheduled]
  additionalProperties: false
  properties:
    runId: { type: string }
    scheduled: { type: boolean, description: False if the id was taken. }
    dueAt: { type: integer }
    status: { type: string }
schema:
  type: object
  required: [workflow]
  additionalProperties: false
  oneOf: [{ required: [after] }, { required: [at] }]
  properties:
    workflow:
      description: What to run.
      x-telo-ref: { kind: Self.Workflow, use: dependency }
      x-ebb-separate-run: { reason: a resumer starts the run when it is due }
    runId:
      description: The id of the run. By default one is generated.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    after:
      description: How long from now, as in `10m`.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    at:
      description: A timestamp, or milliseconds since the epoch.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    inputs:
      description: The inputs of the run.
      type: object
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
      additionalProperties: true
---
kind: Telo.Definition
metadata:
  name: Resume
  description: Makes a held run go on as it is, with steps that it does not fit or without its receipts.
capability: Telo.Invocable
inputType:
  type: object
  additionalProperties: true
  properties:
    run: { type: string, description: The id of the run. }
outputType:
  type: object
  required: [run, resumed]
  additionalProperties: false
  properties:
    run: { type: string }
    resumed: { type: boolean }
    status: { type: string }
schema:
  type: object
  required: [workflow]
  additionalProperties: false
  properties:
    workflow:
      description: The workflow as it is now.
      x-telo-ref: { kind: Self.Workflow, use: dependency }
    run:
      description: The id of the run. By default, `inputs.run`.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    reason:
      description: Kept with the run.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata:
  name: Retry
  description: Makes a failed run go on from its failed step.
capability: Telo.Invocable
throws:
  codes:
    ERR_DURABLE_RETRY_REFUSED:
      description: The run has not failed, or one of its changes is unknown or partly undone.
    ERR_DURABLE_RUN_NOT_FOUND:
      description: The workflow has no such run.
inputType:
  type: object
  additionalProperties: true
  properties:
    run: { type: string, description: The id of the run. }
outputType:
  type: object
  required: [run, status]
  additionalProperties: false
  properties:
    run: { type: string }
    status: { type: string, enum: [queued, running] }
schema:
  type: object
  required: [workflow]
  additionalProperties: false
  properties:
    workflow:
      description: The run's workflow.
      x-telo-ref: { kind: Self.Workflow, use: dependency }
    run:
      description: The id of the run. By default, `inputs.run`.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    reason:
      description: Kept with the run.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata:
  name: Keeper
  description: Starts the application's journals, and holds the runs that a deploy has stranded.
capability: Telo.Service
schema: { type: object, additionalProperties: false }
---
kind: Self.Keeper
metadata: { name: keeper }
