"""A program that speaks docs/protocol.md by hand, one message at a time."""
import json
import os
import socket
import subprocess

from ebb_support import EBB, PATIENCE, EbbTest


class Program:
    def __init__(self, folder, env):
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(PATIENCE)
        with theirs:
            self.child = subprocess.Popen([EBB, "sdk", "--descriptor", str(theirs.fileno())], cwd=folder,
                                          env={**os.environ, **env}, pass_fds=[theirs.fileno()])
        self.lines = self.socket.makefile("rb")
        self.last_id = 0
        self.notifications = []

    def send(self, **message):
        self.socket.sendall(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def begin(self, method, **params):
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        return self.last_id

    def read(self):
        """The next message that is not a ping. None at the end."""
        while line := self.lines.readline():
            message = json.loads(line)
            if message.get("method") != "ping":
                return message
            self.send(id=message["id"], result=None)
        return None

    def receive(self):
        """The next answer or callback."""
        while "id" not in (message := self.read()):
            self.notifications.append(message)
        return message

    def callback(self, method):
        message = self.receive()
        assert message.get("method") == method, message
        return {"id": message["id"], **message["params"]}

    def result(self):
        message = self.receive()
        assert "result" in message, message
        return message["result"]

    def ask(self, method, **params):
        self.begin(method, **params)
        return self.result()

    def refusal(self, method, **params):
        self.begin(method, **params)
        return self.receive()["error"]

    def notified(self, method):
        """The parameters of the first such notification."""
        while not (found := [each for each in self.notifications if each["method"] == method]):
            self.notifications.append(self.read())
        return found[0]["params"]

    def hang_up(self):
        self.lines.close()
        self.socket.close()
        return self.child.wait(PATIENCE)

    def kill_child(self):
        self.child.kill()
        self.hang_up()


class ProgramTest(EbbTest):
    def connect(self, env=None):
        program = Program(self.folder, {"EBB_LEDGER": "", **(env or {})})
        self.addCleanup(program.kill_child)
        return program

    def program(self, **settings):
        """Its effect 1 is `charge`, which has an undo."""
        program = self.connect()
        program.identity = program.ask("initialize", protocol=1, logLevel="fatal", **settings)["identity"]
        program.send(method="effect.define", params={"effect": 1, "id": "charge", "recover": {}})
        return program

    def begin_charge_in_boundary(self, program):
        program.begin("scope.run", kind="required")
        body = program.callback("scope.body")
        program.begin("effect.run", within=body["id"], effect=1, input=5)
        return body, program.callback("effect.execute")

    def drain_with_one_undo(self, program):
        """Return the undo's callback, and what is still listed."""
        program.begin("drain")
        undo = program.callback("effect.recover")
        program.send(id=undo["id"], result=None)
        return undo, program.result()
