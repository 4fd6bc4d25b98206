kind: Telo.Library
metadata:
  name: HttpClient
  version: 0.21.2
  description: Calls HTTP and HTTPS services.
exports:
  kinds: [Client, Credential, Request]
---
kind: Telo.Abstract
metadata:
  name: Credential
  description: Is shown each request before it is sent, and gives the headers or query parameters that authenticate it.
capability: Telo.Invocable
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [request]
    additionalProperties: false
    properties:
      request:
        type: object
        required: [method, url]
        additionalProperties: false
        description: The request, still without the credential.
        properties:
          method: { type: string }
          url: { type: string }
          headers: { type: object, additionalProperties: { type: string } }
          query: { type: object, additionalProperties: { type: string } }
      forceRefresh:
        type: boolean
        default: false
        description: True after a 401, when nothing cached should be used.
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    properties:
      headers:
        type: object
        additionalProperties: { type: string }
        description: They override the client's, and the request's own override them.
      query:
        type: object
        additionalProperties: { type: string }
        description: The request's own override them.
---
kind: Telo.Definition
metadata:
  name: Client
  description: The settings and the open connections that several requests share.
capability: Telo.Provider
schema:
  type: object
  properties:
    baseUrl: { type: string, description: Put before each URL that is not absolute. }
    headers:
      type: object
      additionalProperties: { type: string }
      description: Sent with every request.
    timeout: { type: integer, minimum: 1, default: 10000, description: Milliseconds for each attempt. }
    followRedirects:
      type: boolean
      default: true
      description: Follow a 301 or 302 that the request's `success` rejects.
    throwOnHttpError: { type: boolean, description: For the requests that do not say. }
    formNesting: { type: string, enum: [json, brackets], description: For the requests that do not say. }
    retry:
      $ref: "telo://manifest#/$defs/RetryPolicy"
      description: For the requests that have none of their own.
      properties:
        honorRetryAfter:
          type: boolean
          default: true
          description: Wait as long as Retry-After asks, or give up if that is over `maxDelay`.
    credential:
      description: Authenticates each request, and is asked once more after a 401.
      x-telo-ref: { kind: Self.Credential, use: call }
---
kind: Telo.Definition
metadata:
  name: Request
  description: Sends one request, and returns the response's status, headers and body.
capability: Telo.Invocable
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    properties: &parameters
      url: &url { type: string, description: "Absolute, or below the client's `baseUrl`." }
      method: &method { type: string, description: "Default: GET." }
      query: &query
        type: object
        additionalProperties: { type: [string, number, boolean] }
        description: Encoded and added to the URL.
      headers: &headers
        type: object
        additionalProperties: { type: string }
        description: They override the client's.
      body: &body
        description: Text, bytes and streams go as they are. A map or list goes as JSON, or as a form if Content-Type says so.
        anyOf:
          - type: string
          - type: object
          - type: array
          - x-telo-type: Telo.Bytes
          - x-telo-type: { name: Telo.Stream, of: Telo.Bytes }
      bodyEncoding: &body_encoding
        type: string
        enum: [utf8, base64]
        description: "`base64` decodes a text body before sending it. Default: `utf8`."
      responseType: &response_type
        type: string
        enum: [json, text, bytes, stream]
        description: "How to read the body. Default: `json`, which gives text if the response is not JSON."
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [status, headers, body]
    additionalProperties: false
    properties:
      status: { type: integer }
      headers: { type: object, additionalProperties: { type: string }, description: Names are in lower case. }
      body: { description: As `responseType` asks. }
      setCookies:
        type: array
        items: { type: string }
        description: Each Set-Cookie line, which `headers` has joined. Absent if there is none.
schema:
  type: object
  properties:
    client:
      description: Supplies the base URL, headers, credential and defaults.
      x-telo-ref: { kind: Self.Client, use: dependency }
    timeout: { type: integer, minimum: 1, description: "Milliseconds for each attempt. Default: the client's, or 10000." }
    throwOnHttpError:
      type: boolean
      description: "Throw ERR_HTTP_STATUS where `success` rejects the response. Default: the client's, or false."
    formNesting:
      type: string
      enum: [json, brackets]
      description: >-
        How a form holds what is nested. With `brackets`, as in `items[0][price]=p1`. With `json`, a list repeats its
        name and all else that is nested goes as JSON text. Default: the client's, or `json`.
    success: &classifier
      description: "The statuses that count as success, or a condition. Default: below 400."
      anyOf:
        - { type: array, items: { type: integer } }
        - type: boolean
      x-telo-eval: runtime
      x-telo-context:
        type: object
        properties:
          inputs: {}
          status: { type: integer }
          headers: { type: object, additionalProperties: { type: string } }
          body: { type: [object, array, string, number, boolean, "null"] }
    retryOn:
      <<: *classifier
      description: "The failed statuses to try again, or a condition. Default: 408, 429, 500, 502, 503 and 504."
    retry:
      $ref: "telo://manifest#/$defs/RetryPolicy"
      description: How often and how soon to try again after a network error or a status in `retryOn`.
      properties:
        honorRetryAfter:
          type: boolean
          default: true
          description: Wait as long as Retry-After asks, or give up if that is over `maxDelay`.
    retries:
      $ref: "telo://manifest#/$defs/RetryAttempts"
      description: An older spelling of `retry.attempts`.
    mode:
      type: string
      enum: [buffer, stream]
      default: buffer
      description: "`stream` is an older spelling of `responseType: stream`."
    inputs:
      type: object
      required: [url]
      x-ebb-warn-unknown: true
      description: The inputs that a call leaves out.
      properties: *parameters
      <<: &per_call
        x-telo-eval: runtime
        x-telo-context: { type: object, properties: { inputs: {} } }
    url: { <<: [*url, *per_call] }
    method: { <<: [*method, *per_call] }
    query: { <<: [*query, *per_call] }
    headers: { <<: [*headers, *per_call] }
    body: { <<: [*body, *per_call] }
    bodyEncoding: { <<: [*body_encoding, *per_call] }
    responseType: { <<: [*response_type, *per_call] }
