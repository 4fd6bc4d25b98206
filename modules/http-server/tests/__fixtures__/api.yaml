kind: Telo.Application
metadata: { name: ApiFixture, version: 1.0.0 }
imports:
  Http: ebb:http-server
  Run: ebb:run
  Text: ebb:plain-text-codec
  Timer: ebb:timer
ports:
  http: { env: PORT, protocol: tcp }
secrets:
  token: { env: TOKEN, type: string, default: hush-hush-token }
targets: [!ref server]
---
kind: Run.Value
metadata: { name: echo }
value: !cel "inputs"
---
kind: Run.Sequence
metadata: { name: fail }
steps:
  - { name: known, if: !cel "inputs.how == 'known'", then: [{ name: raise, throw: { code: KNOWN, message: as planned } }] }
  - name: other
    if: !cel "inputs.how == 'other'"
    then: [{ name: raiseOther, throw: { code: OTHER, message: !cel "'with ' + secrets.token", data: { n: 1 } } }]
  - { name: broken, value: !cel "1 / (size(inputs.how) - size(inputs.how))" }
---
kind: Http.Api
metadata: { name: routes }
routes:
  - request: { method: GET, path: / }
    returns: &show
      - status: 200
        content:
          application/json: { body: !cel "request" }
  - { request: { method: POST, path: /any }, returns: *show }
  - { request: { method: GET, path: "/users/{id}" }, returns: *show }
  - { request: { method: GET, path: "/users/:user/files/:name.:kind" }, returns: *show }
  - { request: { method: GET, path: /users/* }, returns: *show }
  - request: { method: GET, path: /users/me }
    returns: [{ status: 204, headers: { X-Who: me } }]
  - request:
      method: POST
      path: "/typed/{id}"
      schema:
        params: { type: object, properties: { id: { type: integer } } }
        query:
          type: object
          properties: { limit: { type: integer, default: 10, maximum: 50 }, tag: { type: array, items: { type: string } } }
        headers: { type: object, required: [X-Key], properties: { X-Key: { type: string } } }
        body:
          type: object
          required: [amount]
          additionalProperties: false
          properties: { amount: { type: integer, minimum: 1 }, note: { type: [string, "null"] } }
    returns: *show
  - request: { method: GET, path: /shaped }
    handler: !ref echo
    inputs: { name: Ada, password: secret, id: !cel "has(request.query.bad) ? dyn('x') : dyn(9007199254740993)", pets: [{ kind: cat, chip: 1 }] }
    returns:
      - status: 200
        content:
          application/json:
            schema:
              type: object
              required: [id]
              properties:
                name: { type: string }
                id: { type: integer }
                role: { type: string, default: user }
                pets: { type: array, items: { type: object, properties: { kind: { type: string } } } }
  - request: { method: GET, path: /choice }
    returns:
      - { status: 302, when: !cel "has(request.query.to)", headers: { Location: !cel "request.query.to" } }
      - status: 200
        headers: { X-Kind: general }
        content:
          application/json: { body: { n: 1 } }
          text/plain: { body: one, headers: { X-Kind: text } }
  - request: { method: GET, path: "/fail/{how}" }
    handler: !ref fail
    inputs: { how: !cel "request.params.how" }
    returns: [{ status: 204 }]
    catches:
      - when: !cel "error.code == 'KNOWN'"
        status: 409
        content:
          application/json: { body: { why: !cel "error.message" } }
      - status: 422
        content: { text/plain: {} }
  - request: { method: GET, path: "/divide/{by}" }
    handler: { kind: Run.Value, value: !cel "1 / int(inputs.request.params.by)" }
    returns: [{ status: 204 }]
    catches: [{ status: 422 }]
  - request:
      method: POST
      path: /pipe
      schema: { body: { x-telo-type: Telo.Stream } }
    handler: !ref echo
    inputs: { output: !cel "request.body" }
    returns:
      - status: 200
        mode: stream
        content:
          text/plain: { encoder: { kind: Text.Encoder } }
  - request: { method: GET, path: "/wait/{time}" }
    handler: { kind: Timer.Delay }
    inputs: { duration: !cel "request.params.time" }
    returns: [{ status: 204 }]
---
kind: Http.Api
metadata: { name: health }
routes:
  - { request: { method: GET, path: / }, returns: [{ status: 204 }] }
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel "ports.http"
trustProxy: 1
contentTypeParsers:
  - { contentType: application/octet-stream, stream: true }
  - { contentType: application/xml }
  - { contentType: text/csv, parser: { kind: Run.Value, value: !cel "split(inputs.body, ',')" } }
mounts:
  - { path: /api/, mount: !ref routes, logging: { level: debug } }
  - { path: /health, mount: !ref health, logging: { level: warn } }
  - { path: /off, mount: !ref health, when: !cel "1 > 2" }
