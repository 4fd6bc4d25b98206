"""Crud.Resource through a socket, on both databases."""
import unittest

from ebb_databases import OnPostgres, OnSqlite

SERVER = """\
kind: Telo.Application
metadata: {{name: Test}}
imports: {{Db: "ebb:{module}", Http: "ebb:http-server", Crud: "oci://ghcr.io/telorun/crud@0.10.2"}}
ports: {{http: {{env: PORT}}}}
targets: [!ref server]
---
kind: Db.Connection
metadata: {{name: db}}
{connection}
---
kind: Telo.JsonSchema
metadata: {{name: Titled}}
schema:
  type: object
  required: [title]
  properties: {{title: {{$ref: "#/$defs/text"}}}}
  $defs: {{text: {{type: string, minLength: 1}}}}
---
kind: Telo.JsonSchema
metadata: {{name: Task}}
extends: Titled
schema:
  properties: {{dueDay: {{type: string}}, order: {{type: integer, default: 5}}}}
---
kind: Http.Server
metadata: {{name: server}}
host: 127.0.0.1
port: !cel ports.http
openapi: {{info: {{title: Tasks, version: 1.0.0}}}}
mounts:
  - {{path: /docs, mount: {{kind: Http.Reference}}}}
  - path: /tasks
    mount: {{kind: Crud.Resource, connection: !ref db, singular: task, plural: tasks, model: !ref Task}}
  - path: /
    mount:
      kind: Crud.Resource
      connection: !ref db
      singular: job
      plural: jobs
      table: tasks
      idParam: number
      model: {{kind: Telo.JsonSchema, schema: {{additionalProperties: false, properties: {{title: {{}}}}}}}}
"""


class Crud:
    def setUp(self):
        super().setUp()
        self.sql(f'CREATE TABLE tasks (id {self.id_type} PRIMARY KEY, title text UNIQUE, due_day text, '
                 '"order" integer, hidden text)')
        self.server = self.serve(self.write("telo.yaml", SERVER.format(module=self.module, connection=self.connection)))

    def answer(self, method, path, body=None):
        reply = self.server.request(method, path, body)
        return reply.status, reply.json if reply.body else None

    def test_the_life_of_a_row(self):
        self.assertEqual(self.answer("GET", "/tasks"), (200, []))
        row = {"title": "a'; --", "dueDay": "Monday", "order": 5}
        self.assertEqual(self.answer("POST", "/tasks", {"title": "a'; --", "dueDay": "Monday"}), (201, row))
        self.assertEqual(self.sql("SELECT due_day FROM tasks"), [["Monday"]])
        self.assertEqual(self.answer("GET", "/tasks"), (200, [{"id": 1, **row}]))
        for change in ({"order": 1}, {"title": "b"}, {}):
            self.assertEqual(self.answer("PUT", "/tasks/1", change), (200, change))
        self.assertEqual(self.answer("GET", "/tasks/1"), (200, {"id": 1, "title": "b", "dueDay": "Monday", "order": 1}))
        self.assertEqual(self.answer("DELETE", "/tasks/1"), (204, None))
        self.assertEqual(self.answer("GET", "/tasks"), (200, []))

    def test_an_absent_row_is_not_found(self):
        for number in (7, 2**40):
            for method, body in [("GET", None), ("PUT", {"order": 1}), ("PUT", {}), ("DELETE", None)]:
                self.assertEqual(self.answer(method, f"/tasks/{number}", body), (404, {"error": "not_found"}))

    def test_a_bad_request_writes_nothing(self):
        for body in (None, [], {}, {"title": ""}, {"title": "a", "hidden": "x"}, {"title": "a", "id) --": 1}):
            self.assertEqual(self.answer("POST", "/tasks", body)[0], 400, body)
        self.assertEqual(self.answer("PUT", "/tasks/1", {"title": ""})[0], 400)
        self.assertEqual(self.answer("DELETE", "/tasks/one")[0], 400)
        self.assertEqual(self.sql("SELECT * FROM tasks"), [])

    def test_a_closed_model_drops_other_members_as_any_route_does(self):
        self.assertEqual(self.answer("POST", "/", {"hidden": "x"}), (201, {}))
        self.assertEqual(self.answer("GET", "/1"), (200, {"id": 1, "title": None}))
        self.assertEqual(self.sql("SELECT count(hidden) FROM tasks"), [["0"]])

    def test_the_words_of_the_database_reach_no_client(self):
        self.answer("POST", "/tasks", {"title": "a"})
        reply = self.server.request("POST", "/tasks", {"title": "a"})
        self.assertEqual(reply.status, 500)
        self.assertNotIn(b"unique", reply.body.lower())

    def test_operations_are_documented(self):
        paths = self.answer("GET", "/docs/openapi.json")[1]["paths"]
        self.assertEqual({path: [each["operationId"] for each in paths[path].values()] for path in paths},
                         {"/tasks": ["listTasks", "createTask"], "/": ["listJobs", "createJob"],
                          "/tasks/{taskId}": ["getTask", "updateTask", "deleteTask"],
                          "/{number}": ["getJob", "updateJob", "deleteJob"]})
        self.assertEqual(paths["/tasks"]["get"]["tags"], ["tasks"])


class OnSqliteCrud(Crud, OnSqlite):
    id_type = "integer"


class OnPostgresCrud(Crud, OnPostgres):
    id_type = "serial"


if __name__ == "__main__":
    unittest.main()
