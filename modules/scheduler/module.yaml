kind: Telo.Library
metadata:
  name: Scheduler
  version: 0.8.3
  description: >-
    Recurring work. A schedule starts as a target, and does not by itself keep the application running.
    Its ticks never overlap, and one that fails is logged.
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
      description: The pause before the first tick, and from the end of each to the next.
    invoke:
      type: object
      description: The body.
      x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
    inputs:
      type: object
      additionalProperties: true
      description: The body's inputs, evaluated for each tick.
      x-telo-context: { type: object, properties: {} }
    when:
      type: boolean
      description: Evaluated for each tick, which is skipped if this is false.
      x-telo-context: { type: object, properties: {} }
---
kind: Telo.Definition
metadata:
  name: Cron
  description: Calls its body at set times. A time that passes during a tick is left out.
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
      description: The body's inputs, evaluated for each tick.
      x-telo-context: { type: object, properties: {} }
    when:
      type: boolean
      description: Evaluated for each tick, which is skipped if this is false.
      x-telo-context: { type: object, properties: {} }
