kind: Telo.Library
metadata:
  name: Queue
  version: 0.1.0
  description: Consumes and publishes messages, on any broker that has a Connection.
imports:
  Effect: ebb:effect
exports:
  kinds: [Connection, Consumer, Publisher]
---
kind: Telo.Abstract
metadata:
  name: Connection
  description: A message broker. The module rabbitmq has one.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: Consumer
  description: Handles each message of a queue once, or moves it to a queue of dead letters. It starts as a target.
capability: Telo.Service
schema:
  type: object
  required: [connection, queue, handler]
  additionalProperties: false
  properties:
    connection:
      description: The broker.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    queue: { type: string, minLength: 1, x-telo-eval: compile, description: It is created if it is missing. }
    deadLetterQueue:
      type: string
      minLength: 1
      x-telo-eval: compile
      description: Takes the messages that cannot be handled. By default, the queue's name and `.dead`.
    handler:
      description: A boundary or a workflow, which gets the message's id as its key.
      x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
      x-ebb-hands-key: true
    inputs:
      type: object
      additionalProperties: true
      description: The handler's inputs. They see `message`, and must be the same for each delivery of it.
      x-telo-context: &message
        type: object
        properties:
          message:
            type: object
            required: [id, body, headers, routingKey, contentType, correlationId]
            additionalProperties: false
            properties:
              id: { type: string, description: Empty if the publisher gave none. }
              body: { description: As `bodyType` asks. }
              headers: { type: object, additionalProperties: true }
              routingKey: { type: string }
              contentType: { type: string }
              correlationId: { type: string }
    id:
      type: [string, integer]
      description: What tells one message from another. By default, `message.id`.
      x-telo-context: *message
    bodyType:
      type: string
      enum: [json, text, bytes]
      x-telo-eval: compile
      description: By default JSON if the content type says so, and otherwise text if it is UTF-8.
    maxBytes:
      type: integer
      minimum: 1
      default: 1048576
      x-telo-eval: compile
      description: A larger body becomes a dead letter unread.
    prefetch:
      type: integer
      minimum: 1
      maximum: 4096
      default: 16
      x-telo-eval: compile
      description: How many messages are in hand at once, with those that wait for a retry.
    retry:
      type: object
      additionalProperties: false
      default: { attempts: 10 }
      description: When a handler that failed is called again. Delays are in milliseconds.
      properties:
        attempts: { type: integer, minimum: 0, default: 10, description: Attempts after the first. }
        initialDelay: { type: integer, minimum: 0, default: 250 }
        factor: { type: number, minimum: 1, default: 2 }
        maxDelay: { type: integer, minimum: 0, default: 32000 }
        jitter: { type: string, enum: [none, full], default: full }
        nonRetryable: { type: array, items: { type: string }, description: Codes that make a dead letter at once. }
    settleTimeout:
      type: string
      default: 5m
      x-telo-eval: compile
      description: How long a message waits for its earlier attempt to be undone, before it becomes a dead letter.
---
kind: Telo.Definition
metadata:
  name: Publisher
  description: Sends one persistent message, and returns its `id` once the broker has confirmed it.
capability: Telo.Invocable
throws:
  codes:
    ERR_QUEUE_UNROUTABLE: { description: No queue takes the message., x-ebb-optional: true }
    ERR_QUEUE_REFUSED: { description: The broker refused the message., x-ebb-optional: true }
    ERR_QUEUE_UNAVAILABLE: { description: "The broker is away or blocks publishers, so nothing was sent.", x-ebb-optional: true }
    ERR_QUEUE_UNCONFIRMED: { description: "The message was sent, and may have arrived.", x-ebb-optional: true }
    ERR_QUEUE_MESSAGE_INVALID: { description: The broker's protocol cannot carry the message., x-ebb-optional: true }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [body]
    additionalProperties: false
    properties:
      body: { description: Text and bytes go as they are. Anything else goes as JSON. }
      id: { type: string, minLength: 1, description: "By default `effect.idempotencyKey` inside an action, and otherwise random." }
      headers: { type: object, additionalProperties: true }
      routingKey: { type: string, description: Only for an `exchange`. }
      contentType: { type: string, description: "By default, that of the body." }
      correlationId: { type: string }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [id]
    additionalProperties: false
    properties:
      id: { type: string }
schema:
  type: object
  required: [connection]
  additionalProperties: false
  oneOf: [{ required: [queue] }, { required: [exchange] }]
  properties:
    connection:
      description: The broker.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    queue: { type: string, minLength: 1, x-telo-eval: compile, description: The one queue that gets the messages. }
    exchange:
      type: string
      minLength: 1
      x-telo-eval: compile
      description: Instead of `queue`. It passes each message on to the queues that are bound to its `routingKey`.
    timeout:
      type: string
      default: 10s
      x-telo-eval: compile
      description: How long a call waits for the confirmation.
