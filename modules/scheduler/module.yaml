kind: Telo.Library
metadata:
  name: Scheduler
  version: 0.8.3
  description: >-
    Recurring work. A schedule starts as a target, and does not by itself keep the application running.
    Its ticks never overlap, and one that fails is logged.
imports:
  KvStore: ebb:kv-store
exports:
  kinds: [Interval, Cron]
---
kind: Telo.Definition
metadata:
  name: Interval
  description: Calls its body again and again, after the same pause each time.
capability: Telo.Service
schema:
  type: object
  required: [every, invoke]
  additionalProperties: false
  properties:
    every:
      type: string
      x-telo-eval: compile
      description: >-
        The pause before the first tick, and from the end of each to the next. With a `store`, the ticks are at its
        whole multiples since 1970.
    invoke:
      type: object
      description: The body.
      x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
    inputs:
      type: object
      additionalProperties: true
      description: The body's inputs, evaluated for each tick. They see `tick.scheduledAt`.
      x-telo-context: &tick
        type: object
        properties:
          tick:
            type: object
            required: [scheduledAt]
            additionalProperties: false
            properties:
              scheduledAt: { type: string, description: "When the tick was due, as RFC 3339 text in UTC." }
    when:
      type: boolean
      description: Evaluated for each tick, which is skipped if this is false. It sees `tick.scheduledAt`.
      x-telo-context: *tick
    store:
      description: Makes each tick once, and one at a time, among all the processes that share this store.
      x-telo-ref: { kind: KvStore.Store, use: dependency }
    key:
      type: string
      x-telo-eval: compile
      description: Names the schedule in the store. By default, the names of the application, its imports and the resource.
    missed:
      type: string
      enum: [skip, latest, all]
      x-telo-eval: compile
      description: Which of the ticks that no process could make in time are made late. By default, `skip`.
    missedLimit:
      type: integer
      minimum: 1
      maximum: 1000
      x-telo-eval: compile
      description: With `all`, how many of the latest ticks that are due are made. By default, 100.
    interrupted:
      type: string
      enum: [skip, repeat]
      x-telo-eval: compile
      description: Whether a tick whose process stopped before its end is made again. By default, `skip`.
    claimTtl:
      type: string
      x-telo-eval: compile
      description: How long a process may be silent during a tick before the others go on. By default, 10s.
  dependentRequired: { key: [store], missed: [store], missedLimit: [missed], interrupted: [store], claimTtl: [store] }
---
kind: Telo.Definition
metadata:
  name: Cron
  description: Calls its body at set times. A time that passes during a tick is missed.
capability: Telo.Service
schema:
  type: object
  required: [cron, invoke]
  additionalProperties: false
  properties:
    cron:
      type: string
      x-telo-eval: compile
      description: Minute, hour, day of the month, month and day of the week, with an optional second first.
    timezone:
      type: string
      default: UTC
      x-telo-eval: compile
      description: The IANA zone whose clocks `cron` refers to.
    invoke:
      type: object
      description: The body.
      x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
    inputs:
      type: object
      additionalProperties: true
      description: The body's inputs, evaluated for each tick. They see `tick.scheduledAt`.
      x-telo-context: &tick
        type: object
        properties:
          tick:
            type: object
            required: [scheduledAt]
            additionalProperties: false
            properties:
              scheduledAt: { type: string, description: "When the tick was due, as RFC 3339 text in UTC." }
    when:
      type: boolean
      description: Evaluated for each tick, which is skipped if this is false. It sees `tick.scheduledAt`.
      x-telo-context: *tick
    store:
      description: Makes each tick once, and one at a time, among all the processes that share this store.
      x-telo-ref: { kind: KvStore.Store, use: dependency }
    key:
      type: string
      x-telo-eval: compile
      description: Names the schedule in the store. By default, the names of the application, its imports and the resource.
    missed:
      type: string
      enum: [skip, latest, all]
      x-telo-eval: compile
      description: Which of the ticks that no process could make in time are made late. By default, `skip`.
    missedLimit:
      type: integer
      minimum: 1
      maximum: 1000
      x-telo-eval: compile
      description: With `all`, how many of the latest ticks that are due are made. By default, 100.
    interrupted:
      type: string
      enum: [skip, repeat]
      x-telo-eval: compile
      description: Whether a tick whose process stopped before its end is made again. By default, `skip`.
    claimTtl:
      type: string
      x-telo-eval: compile
      description: How long a process may be silent during a tick before the others go on. By default, 10s.
  dependentRequired: { key: [store], missed: [store], missedLimit: [missed], interrupted: [store], claimTtl: [store] }
