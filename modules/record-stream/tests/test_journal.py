"""A journal behind a server: a request's body is recorded piece by piece, and read back as server-sent events."""
import base64
import http.client
import json
import unittest

from ebb_apps import AppTest
from ebb_changes import FAULT, UNKNOWN, ChangeTest
from ebb_support import PATIENCE, wait_for

SERVER = """
    ports: {http: {env: PORT}}
    targets: [!ref server]
    ---
    kind: RecordStream.Journal
    metadata: {name: journal}
    ---
    kind: Http.Server
    metadata: {name: server}
    host: 127.0.0.1
    port: !cel ports.http
    contentTypeParsers: [{contentType: application/octet-stream, stream: true}]
    mounts:
      - mount:
          kind: Http.Api
          routes:
            - request: {method: POST, path: "/{key}"}
              handler: {kind: RecordStream.JournalSink, journal: !ref journal}
              inputs: {key: !cel request.params.key, input: !cel request.body}
              returns: [{status: 200, content: {application/json: {body: !cel result}}}]
            - request: {method: GET, path: "/{key}/{after}"}
              handler: {kind: RecordStream.JournalSource, journal: !ref journal}
              inputs: {key: !cel request.params.key, fromId: !cel int(request.params.after)}
              returns:
                - status: 200
                  mode: stream
                  content: {text/event-stream: {encoder: {kind: Sse.Encoder}}}
    """
BYTES = {"content-type": "application/octet-stream"}


def next_event(response):
    """`(id, the recorded bytes)`, `("error", message)`, or None at the end."""
    fields = {}
    while line := response.readline().decode().strip():
        name, value = line.split(": ", 1)
        fields[name] = value
    if not fields:
        return None
    data = json.loads(fields["data"])
    return (int(fields["id"]), base64.b64decode(data["data"])) if "id" in fields else ("error", data["message"])


class Journal(AppTest):
    def setUp(self):
        super().setUp()
        self.server = self.serve(self.write_app(SERVER))

    def begin(self, method, path, headers=None):
        link = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=PATIENCE)
        self.addCleanup(link.close)
        link.putrequest(method, path)
        for name, value in (headers or {}).items():
            link.putheader(name, value)
        link.endheaders()
        return link

    def events(self, path):
        response = self.begin("GET", path).getresponse()
        return list(iter(lambda: next_event(response), None))

    def test_a_reader_follows_live_and_another_catches_up(self):
        early = self.begin("GET", "/turn/0")
        writer = self.begin("POST", "/turn", {**BYTES, "transfer-encoding": "chunked"})
        writer.send(b"1\r\na\r\n")
        live = early.getresponse()
        self.assertEqual(next_event(live), (1, b"a"))
        writer.send(b"1\r\nb\r\n")
        self.assertEqual(next_event(live), (2, b"b"))
        writer.send(b"0\r\n\r\n")
        self.assertIsNone(next_event(live))
        self.assertEqual(json.load(writer.getresponse()), {"key": "turn", "count": 2})
        self.assertEqual(self.events("/turn/1"), [(2, b"b")])
        self.assertEqual(self.events("/turn/9"), [])

    def test_a_recording_that_has_ended_stays_as_its_readers_saw_it(self):
        for key, body in [("one", b"a"), ("two", b"b")]:
            self.assertEqual(self.server.request("POST", f"/{key}", body, BYTES).json["count"], 1)
        self.assertEqual(self.server.request("POST", "/one", b"c", BYTES).status, 500)
        wait_for(lambda: "ERR_RECORDING_FINISHED" in self.server.log)
        self.assertEqual(self.events("/one/0"), [(1, b"a")])

    def test_an_empty_key_is_refused(self):
        journal = "journal: {kind: RecordStream.Journal}"
        source = "targets:\n  - {name: items, invoke: {kind: Stream.Of, items: [a]}}\n"
        for kind, inputs in ("JournalSink", "input: !cel steps.items.result.output"), ("JournalSource", "fromId: 0"):
            call = f"  - {{invoke: {{kind: RecordStream.{kind}, {journal}}}, inputs: {{key: '', {inputs}}}}}\n"
            self.fails(source + call, "ERR_INVALID_INPUT", "'key' is empty")

    def test_readers_learn_that_the_recording_failed(self):
        writer = self.begin("POST", "/turn", {**BYTES, "transfer-encoding": "chunked"})
        writer.send(b"1\r\na\r\n")
        live = self.begin("GET", "/turn/0").getresponse()
        self.assertEqual(next_event(live), (1, b"a"))
        writer.close()
        self.assertEqual(next_event(live)[0], "error")
        self.assertEqual([event[0] for event in self.events("/turn/0")], [1, "error"])


class InChange(ChangeTest):
    def test_a_failure_after_recording_leaves_the_outcome_unknown(self):
        source = "{ name: source, invoke: { kind: Stream.Of, items: [a] } }"
        record = ("{ name: record, invoke: { kind: RecordStream.JournalSink, journal: { kind: RecordStream.Journal } },"
                  " inputs: { key: turn, input: !cel steps.source.result.output } }")
        self.assertEqual(self.code_of_change(source, FAULT), "INTERNAL_ERROR")
        self.assertEqual(self.code_of_change(source, record, FAULT), UNKNOWN)


if __name__ == "__main__":
    unittest.main()
