kind: Telo.Library
metadata:
  name: HttpServer
  version: 0.28.0
  description: Serves APIs, their reference pages and static files over HTTP.
imports:
  HttpDispatch: ebb:http-dispatch
exports:
  kinds: [Server, Api, Reference, Static, ApiKey, Jwt]
---
kind: Telo.Definition
metadata:
  name: Server
  description: Listens on a TCP port and hands each request to what is mounted at its path.
capability: Telo.Service
schema:
  type: object
  required: [port, mounts]
  properties:
    host: { type: string, default: 0.0.0.0, x-telo-eval: compile, description: The address or name to listen on. }
    port:
      type: integer
      minimum: 1
      maximum: 65535
      x-telo-type: Telo.TcpPort
      x-telo-eval: compile
      description: The port to listen on.
    baseUrl: { type: string, x-telo-eval: compile, description: The URL that the OpenAPI document gives for the server. }
    trustForwardedHeaders:
      type: boolean
      default: false
      x-telo-eval: compile
      description: Believe X-Forwarded-For, -Host and -Proto. Only for a server that no client can reach directly.
    trustProxy:
      type: [boolean, integer]
      x-telo-eval: compile
      description: How many proxies stand in front, or true for any number. It decides `request.ip`.
    openapi:
      type: object
      required: [info]
      x-ebb-warn-unknown: true
      x-telo-eval: compile
      description: Collects an OpenAPI document of the routes, for a Reference to serve.
      properties:
        info:
          type: object
          required: [title, version]
          description: The document's `info`.
          properties:
            title: { type: string, description: The API's name. }
            version: { type: string, description: The API's version. }
    mounts:
      type: array
      x-telo-eval: compile
      description: What is served, and where.
      items:
        type: object
        required: [mount]
        additionalProperties: false
        properties:
          path: { type: string, description: "The prefix of its paths. Default: `/`." }
          mount:
            description: An Api, Reference or Static.
            x-telo-ref: { kind: Telo.Mount, use: dependency }
          auth:
            description: An ApiKey or a Jwt that each request to it must satisfy, or a list of which one is enough.
            x-telo-ref: { kind: Self.Authenticator, use: dependency }
            items: { x-telo-ref: { kind: Self.Authenticator, use: dependency } }
          when: { type: boolean, default: true, description: Decided at start-up. False leaves the mount out. }
          logging:
            type: object
            additionalProperties: false
            description: The access log of this mount.
            properties:
              level:
                type: string
                enum: [trace, debug, info, warn, error, fatal]
                description: "`warn` keeps only the responses of status 500 and above."
    contentTypeParsers:
      type: array
      x-telo-eval: compile
      description: Media types to accept beside JSON, forms, plain text and multipart.
      items:
        type: object
        required: [contentType]
        additionalProperties: false
        not: { required: [parser, stream] }
        properties:
          contentType: { type: string, description: "Without `parser` or `stream`, its body is text." }
          parser:
            description: Is called with `{body}`, the text. Its result is `request.body`.
            x-telo-ref: { kind: Telo.Executable, use: trigger.inbound }
          stream: { type: boolean, description: "Makes `request.body` a stream of bytes, of any length." }
    cors:
      type: object
      additionalProperties: false
      x-telo-eval: compile
      description: Lets pages of other origins call this server.
      properties:
        origin:
          type: [string, boolean, array]
          items: { type: string }
          description: "One origin, a list, true for the caller's own, or false for none. Default: `*`."
        methods: &names
          type: [string, array]
          items: { type: string }
          description: "The methods allowed. Default: GET, HEAD and POST."
        allowedHeaders: { <<: *names, description: "The request headers allowed. Default: those asked for." }
        exposedHeaders: { <<: *names, description: The response headers that a page may read. }
        credentials: { type: boolean, description: Allow cookies and HTTP authentication. }
        maxAge: { type: integer, description: Seconds for which a browser may keep a preflight's answer. }
        cacheControl: { type: [integer, string], description: "A preflight's Cache-Control, or its max-age." }
        preflight: { type: boolean, default: true, description: Answer OPTIONS requests. }
        preflightContinue: { type: boolean, default: false, description: Pass them on to an OPTIONS route. }
        optionsSuccessStatus:
          type: integer
          minimum: 200
          maximum: 599
          default: 204
          description: The status of a preflight's answer.
        strictPreflight:
          type: boolean
          default: true
          description: Refuse a preflight without Origin and Access-Control-Request-Method.
        hideOptionsRoute: { type: boolean, default: true, description: Leave preflights out of the OpenAPI document. }
    notFoundHandler:
      type: object
      required: [invoke]
      x-ebb-warn-unknown: true
      description: Answers the requests that match no route.
      properties:
        invoke:
          description: Without `returns`, its result's `status`, `headers` and `body` are the response.
          x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
        inputs:
          type: object
          additionalProperties: true
          description: "Its inputs. Default: `{request}`."
          x-telo-context:
            type: object
            additionalProperties: false
            properties:
              request: &any_request
                type: object
                properties:
                  query: { type: object, additionalProperties: true }
                  body: { type: object, additionalProperties: true }
                  headers: { type: object, additionalProperties: true }
                  params: { type: object, additionalProperties: true }
                  path: { type: string }
                  method: { type: string }
                  ip: { type: string }
        returns:
          description: As on a route.
          x-telo-outcome-list: returns
          x-telo-schema-from: HttpDispatch.Outcomes/$defs/Returns
          x-telo-context:
            type: object
            additionalProperties: false
            properties:
              request: *any_request
              result: { type: object, additionalProperties: true, x-telo-context-ref-from: invoke/outputType }
        catches:
          description: As on a route.
          x-telo-outcome-list: catches
          x-telo-catches-for: invoke
          x-telo-schema-from: HttpDispatch.Outcomes/$defs/Catches
          x-telo-context:
            type: object
            additionalProperties: false
            properties:
              request: *any_request
              error:
                type: object
                additionalProperties: false
                properties:
                  code: { type: string }
                  message: { type: string }
                  data: { type: object, additionalProperties: true }
---
kind: Telo.Definition
metadata:
  name: Api
  description: Routes, each of which validates a request, calls a handler and renders what comes of it.
capability: Telo.Mount
topology: Router
schema:
  type: object
  required: [routes]
  properties:
    routes:
      type: array
      description: Their order does not matter. The most literal path wins.
      x-telo-topology-role: entries
      items:
        type: object
        required: [request, returns]
        dependentRequired: { idempotencyKey: [handler, inputs] }
        additionalProperties: false
        properties:
          operationId: { type: string, description: For OpenAPI. }
          summary: { type: string, description: For OpenAPI. }
          description: { type: string, description: For OpenAPI. }
          tags: { type: array, items: { type: string }, description: For OpenAPI. }
          request:
            description: "`method`, `path`, and a `schema` for each of `params`, `query`, `headers` and `body`."
            x-telo-topology-role: matcher
            x-telo-schema-from: HttpDispatch.Request/$defs/Matcher
          auth:
            description: "As on a mount, and in place of the mount's. `[]` requires nothing."
            x-telo-ref: { kind: Self.Authenticator, use: dependency }
            items: { x-telo-ref: { kind: Self.Authenticator, use: dependency } }
          signature:
            type: object
            required: [form, secret]
            additionalProperties: false
            x-telo-eval: compile
            description: Requires an HMAC of the body, as the sender of a webhook makes it.
            properties:
              form:
                type: string
                enum: [standard, stripe, github, plain]
                description: Whose way of signing it is. `standard` is that of Standard Webhooks.
              secret:
                type: [string, array]
                items: { type: string }
                description: At least 16 bytes, as the sender shows it. While it is being rotated, a list.
              tolerance: { type: string, description: "How far a signed time may be from now. Default: `5m`." }
              header:
                type: string
                pattern: &header_name "^[A-Za-z0-9_-]+$"
                description: "For `plain`, the header with the signature. Default: X-Signature."
              prefix: { type: string, description: "For `plain`, what stands before the signature, such as `sha256=`." }
              algorithm: { type: string, enum: [sha1, sha256, sha512], description: "For `plain`. Default: `sha256`." }
              encoding: { type: string, enum: [hex, base64], description: "For `plain`. Default: `hex`." }
              timestampHeader:
                type: string
                pattern: *header_name
                description: For `plain`, a header with the seconds since 1970. They and a dot are signed before the body.
          idempotencyKey:
            type: string
            enum: [required, optional]
            x-telo-eval: compile
            description: >-
              Runs the handler, a boundary or a workflow, once for each caller's Idempotency-Key. A repeat must give the
              same `inputs`.
          rawBody:
            type: boolean
            x-telo-eval: compile
            description: Gives `request.rawBody`, the bytes from which `request.body` was parsed.
          inputs:
            type: object
            additionalProperties: true
            description: "The handler's inputs. Default: `{request}`."
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                request: &request
                  type: object
                  x-telo-context-from: request/schema
                  properties:
                    query: { type: object, additionalProperties: true }
                    body: { type: object, additionalProperties: true }
                    headers: { type: object, additionalProperties: true }
                    params: { type: object, additionalProperties: true }
                    path: { type: string }
                    method: { type: string }
                    ip: { type: string }
                    caller:
                      type: object
                      additionalProperties: false
                      properties:
                        type: { type: string }
                        id: {}
                        claims: { type: object, additionalProperties: true }
                    rawBody: {}
                    eventId: {}
          handler:
            description: Is called for each request, outside every zone. Without one, the result is null.
            x-telo-topology-role: handler
            x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
            x-ebb-hands-key: idempotencyKey
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                inputs: { type: object, additionalProperties: true }
                result: { type: object, additionalProperties: true }
          returns:
            description: The responses for the handler's `result`.
            x-telo-outcome-list: returns
            $ref: telo://HttpDispatch/Returns
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                request: *request
                result: { type: object, additionalProperties: true, x-telo-context-ref-from: handler/outputType }
          catches:
            description: The responses for an `error` that the handler throws with a code.
            x-telo-outcome-list: catches
            x-telo-catches-for: handler
            $ref: telo://HttpDispatch/Catches
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                request: *request
                error:
                  type: object
                  additionalProperties: false
                  properties:
                    code: { type: string }
                    message: { type: string }
                    data: { type: object, additionalProperties: true }
---
kind: Telo.Definition
metadata:
  name: Reference
  description: Serves the server's OpenAPI document as a page, as `openapi.json` and as `openapi.yaml`.
capability: Telo.Mount
schema:
  type: object
  additionalProperties: false
  properties:
    title: { type: string, x-telo-eval: compile, description: "The page's title. Default: the API's." }
    theme:
      type: string
      enum: [default, alternate, moon, purple, solarized, bluePlanet, deepSpace, saturn, kepler, elysiajs,
             fastify, mars, laserwave, none]
      default: default
      x-telo-eval: compile
      description: The page's colours.
  x-telo-referrer-rules:
    - referrer: Self.Server
      condition: !cel "has(referrer.openapi)"
      code: HTTP_REFERENCE_WITHOUT_OPENAPI
      message: "mounts an Http.Reference, but declares no `openapi:` block. Give the server `openapi.info`."
---
kind: Telo.Definition
metadata:
  name: Static
  description: Serves the files of a folder.
capability: Telo.Mount
schema:
  type: object
  required: [root]
  properties:
    root: { type: string, x-telo-eval: compile, description: "The folder, relative to the manifest." }
    index: { type: string, default: index.html, x-telo-eval: compile, description: The file for a path that ends in `/`. }
    spaFallback:
      type: boolean
      default: false
      x-telo-eval: compile
      description: Answer a path that is no file with the root's `index`.
    maxAge: { type: integer, minimum: 0, x-telo-eval: compile, description: Seconds for which a file may be cached. }
    immutable:
      type: boolean
      default: false
      x-telo-eval: compile
      description: With `maxAge`, tells caches that the files never change.
---
kind: Telo.Abstract
metadata:
  name: Authenticator
  description: Tells who sent a request, for the `auth` of a mount or a route. It is an ApiKey or a Jwt.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: ApiKey
  description: Lets in a request that has one of its keys. `request.caller.id` is that key's name.
capability: Telo.Provider
extends: Self.Authenticator
schema:
  type: object
  required: [keys]
  additionalProperties: false
  properties:
    keys:
      type: object
      minProperties: 1
      additionalProperties: { type: [string, array], items: { type: string } }
      x-telo-eval: compile
      description: For each caller's name, a key of at least 16 bytes or, while it is being rotated, a list.
    header:
      type: string
      pattern: "^[A-Za-z0-9_-]+$"
      default: X-Api-Key
      x-telo-eval: compile
      description: Where the key is sent. In Authorization, it follows `Bearer`.
---
kind: Telo.Definition
metadata:
  name: Jwt
  description: >-
    Lets in a request whose bearer token is signed by one of its keys and has not expired. `request.caller.id` is the
    token's subject. It needs exactly one of `secret`, `publicKey` and `jwksUrl`.
capability: Telo.Provider
extends: Self.Authenticator
schema:
  type: object
  additionalProperties: false
  oneOf: [{ required: [secret] }, { required: [publicKey] }, { required: [jwksUrl] }]
  dependentRequired: { jwksUrl: [issuer], jwksMaxAge: [jwksUrl], jwksCooldown: [jwksUrl] }
  properties:
    secret: &one_or_more
      type: [string, array]
      items: { type: string }
      minItems: 1
      x-telo-eval: compile
      description: For HS256, at least 32 bytes. While it is being rotated, a list.
    publicKey: { <<: *one_or_more, description: "For RS256 or ES256, a key in PEM, or a list." }
    jwksUrl:
      type: string
      x-telo-eval: compile
      description: Where the issuer publishes its keys for RS256 and ES256. It needs `issuer`.
    jwksMaxAge:
      type: string
      x-telo-eval: compile
      description: "After how long the keys are fetched again. Default: `10m`."
    jwksCooldown:
      type: string
      x-telo-eval: compile
      description: "The shortest time between two fetches. Default: `10s`."
    issuer: { type: string, x-telo-eval: compile, description: What a token's `iss` must be. }
    audience:
      <<: *one_or_more
      description: What a token's `aud` must include, or a list of which one is enough. Without it, a token may have none.
    clockTolerance:
      type: string
      default: 5s
      x-telo-eval: compile
      description: How far the issuer's clock may differ, for `exp` and `nbf`.
