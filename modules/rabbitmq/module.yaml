kind: Telo.Library
metadata:
  name: RabbitMQ
  version: 0.1.0
  description: RabbitMQ as the broker of the module queue.
imports:
  Queue: ebb:queue
exports:
  kinds: [Connection]
---
kind: Telo.Definition
metadata:
  name: Connection
  description: A RabbitMQ broker. Start-up fails if it cannot be reached; after that, Ebb connects again by itself.
capability: Telo.Provider
extends: Queue.Connection
schema:
  type: object
  additionalProperties: false
  required: [url]
  properties:
    url:
      type: string
      description: "`amqp://USER:PASSWORD@HOST:PORT/VHOST`, or `amqps://` for TLS with a verified certificate."
    heartbeat:
      type: string
      default: 15s
      description: In whole seconds. Either side gives up a connection that is silent for twice as long.
