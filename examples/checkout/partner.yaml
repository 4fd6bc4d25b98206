# Stands in for a payment gateway and a carrier. The carrier refuses Atlantis, and takes a parcel for
# Slowtown at once but answers late: time enough to kill the shop.
kind: Telo.Application
metadata: { name: Partner, version: 1.0.0 }
logging: { level: warn }
imports:
  Http: ebb:http-server
  Run: ebb:run
  Sql: ebb:sql
  SQLite: ebb:sqlite
  Timer: ebb:timer
ports:
  http: { env: PORT, default: 8081 }
targets: [!ref tables, !ref server]
---
kind: SQLite.Connection
metadata: { name: books }
file: ":memory:"
---
kind: SQLite.Schema
metadata: { name: tables }
connection: !ref books
migrations:
  001_entries:
    statement: CREATE TABLE entries (id TEXT PRIMARY KEY, book TEXT NOT NULL, order_id TEXT NOT NULL)
---
kind: Sql.Command
metadata: { name: write }
connection: !ref books
---
kind: Sql.Query
metadata: { name: read }
connection: !ref books
---
kind: Run.Sequence
metadata: { name: takeParcel }
steps:
  - name: checkAddress
    if: !cel "inputs.to == 'Atlantis'"
    then:
      - { name: refuse, throw: { code: NO_SUCH_PLACE } }
  - name: book
    invoke: !ref write
    inputs:
      sql: !sql "INSERT INTO entries VALUES (${{ inputs.id }}, 'parcels', ${{ inputs.order }})"
  - name: dawdle
    when: !cel "inputs.to == 'Slowtown'"
    invoke: { kind: Timer.Delay }
    inputs: { duration: 5s }
---
kind: Http.Api
metadata: { name: routes }
routes:
  - request: { method: PUT, path: "/payments/{id}" }
    handler: !ref write
    inputs:
      sql: !sql "INSERT OR IGNORE INTO entries VALUES (${{ request.params.id }}, 'payments', ${{ request.body.order }})"
    returns: &accepted
      - status: 200
        content: { application/json: { body: { ok: true } } }
  - request: { method: POST, path: /parcels }
    handler: !ref takeParcel
    inputs: { id: !cel "request.body.id", order: !cel "request.body.order", to: !cel "request.body.to" }
    returns: *accepted
    catches:
      - { when: !cel "error.code == 'NO_SUCH_PLACE'", status: 422 }
      - status: 500
  - request: { method: GET, path: "/{book}/{id}" }
    handler: !ref read
    inputs:
      sql: !sql "SELECT id FROM entries WHERE id = ${{ request.params.id }}"
    returns:
      - { when: !cel "size(result.rows) == 0", status: 404 }
      - status: 200
        content: { application/json: { body: { ok: true } } }
  - request: { method: DELETE, path: "/{book}/{id}" }
    handler: !ref write
    inputs:
      sql: !sql "DELETE FROM entries WHERE id = ${{ request.params.id }}"
    returns: *accepted
  - request: { method: GET, path: "/{book}" }
    handler: !ref read
    inputs:
      sql: !sql "SELECT order_id FROM entries WHERE book = ${{ request.params.book }} ORDER BY order_id"
    returns:
      - status: 200
        content: { application/json: { body: !cel "result.rows.map(row, row.order_id)" } }
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel "ports.http"
mounts:
  - { path: /, mount: !ref routes }
