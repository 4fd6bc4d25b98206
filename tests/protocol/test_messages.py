"""What `ebb sdk` makes of messages, good and bad."""
import json
import unittest

from ebb_support import free_port, request
from program import ProgramTest


def tagged(tag, content):
    return {"$ebb": tag, "v": content}


class Messages(ProgramTest):
    def test_it_is_not_for_a_shell(self):
        done = self.ebb("sdk")
        self.assertEqual(done.returncode, 2)
        self.assertIn("an SDK starts this command", done.stderr)

    def test_a_boundary_takes_the_messages_of_the_page(self):
        program = self.program()
        body, execute = self.begin_charge_in_boundary(program)
        self.assertEqual((body["for"], execute["for"], execute["scope"]), (2, 3, body["scope"]))
        self.assertNotIn("input", execute)
        program.send(id=execute["id"], result={"id": "ch_1"})
        self.assertEqual(program.result(), execute["receipt"])
        program.send(id=body["id"], result=None)
        self.assertEqual(program.result(), {})
        self.assertEqual(program.notified("recorded"), {"calls": [execute["id"]]})
        self.assertEqual(program.refusal("effect.run", within=body["id"], effect=1)["data"]["code"],
                         "EFFECT_SCOPE_TERMINAL")
        self.assertEqual(program.hang_up(), 0)
        self.assertEqual([scope["result"] for scope in json.loads(self.ebb("effects", "list", "--json").stdout)],
                         ["kept"])

    def test_what_is_unknown_or_wrong_is_named(self):
        program = self.program()
        program.send(method="effect.define", params={"effect": 2, "id": "odd", "execute": {"retry": 3}})
        for code, named, method, params in [
                (-32601, "scope.open", "scope.open", {}),
                (-32602, "`mode`", "scope.run", {"mode": "x"}),
                (-32602, "`kind`", "scope.run", {"kind": "eager"}),
                (-32602, "`keyLifetime`", "scope.run", {"kind": "passive", "key": "k", "keyLifetime": "soon"}),
                (-32602, "only with a `key`", "scope.run", {"inputs": 1}),
                (-32602, "`kind`", "scope.run", {}),
                (-32602, "`within`", "drain", {"within": "1"}),
                (-32602, "`undo`", "effect.define", {"effect": 3, "id": "x", "undo": {}}),
                (-32602, "`limit`", "scope.list", {"limit": 0}),
                (-32602, "number 9", "effect.run", {"effect": 9}),
                (-32602, "`retry`", "effect.run", {"effect": 2}),
                (-32602, "`retry`", "worker.start", {}),
                (-32602, "already", "initialize", {"protocol": 1}),
                (-32000, "`bytes`", "effect.run", {"effect": 1, "input": tagged("bytes", "!")}),
                (-32000, "names no send", "news", {"send": "x"})]:
            with self.subTest(method=method, params=params):
                error = program.refusal(method, **params)
                self.assertEqual((error["code"], error["data"]["code"]), (code, "EFFECT_INVALID"))
                self.assertIn(named, error["message"])

    def test_every_request_gives_the_reason_why_there_is_no_ledger(self):
        self.write("notes.txt", "not a ledger")
        for named, settings in [("protocol 2", {"protocol": 2}), ("100ms", {"protocol": 1, "lease": 5}),
                                ("not a ledger", {"protocol": 1, "ledger": "notes.txt"})]:
            program = self.connect()
            self.assertIn("`initialize`", program.refusal("drain")["message"])
            self.assertIn(named, program.refusal("initialize", **settings)["message"])
            self.assertIn(named, program.refusal("drain")["message"])
            self.assertEqual(program.hang_up(), 0)

    def test_lines_may_come_in_pieces_with_crlf_and_blank_ones(self):
        program = self.program()
        for byte in b'\r\n \n{"jsonrpc":"2.0","id":"mine","method":"drain"}\r\n':
            program.socket.sendall(bytes([byte]))
        self.assertEqual(program.receive(), {"jsonrpc": "2.0", "id": "mine", "result": []})

    def test_a_line_that_cannot_be_read_ends_it_and_loses_nothing(self):
        for code, line in [(-32700, b"{"), (-32700, b"[" * 200), (-32600, b"[]"), (-32600, b'{"jsonrpc":"2.0"}')]:
            program = self.program()
            _, execute = self.begin_charge_in_boundary(program)
            program.send(id=execute["id"], result=None)
            program.result()
            program.socket.sendall(line + b"\n")
            answer = program.receive()
            self.assertEqual((answer["id"], answer["error"]["code"]), (None, code))
            self.assertEqual(program.child.wait(), 0)
            self.assertEqual(self.drain_with_one_undo(self.program())[1], [])

    def test_under_a_flood_new_work_is_refused_and_undos_wait(self):
        program = self.program()
        program.send(id=self.begin_charge_in_boundary(program)[1]["id"], result=None)
        receipt = program.result()
        program.begin("receipt.recover", receipt=receipt)
        undo = program.callback("effect.recover")
        for _ in range(40_000):
            program.begin("receipt.recover", receipt=receipt)
        self.assertEqual(program.refusal("effect.run", effect=1)["data"]["code"], "EFFECT_OVERLOADED")
        self.assertEqual(len(program.ask("lease.check", call=undo["id"])), 2)
        program.send(id=undo["id"], result=None)
        self.assertEqual({program.result()["status"] for _ in range(40_001)}, {"recovered", "already_recovered"})

    def test_an_undo_that_asks_for_a_drain_does_not_wait_for_the_stop_that_waits_for_it(self):
        program = self.program()
        program.begin("effect.run", effect=1)
        execute = program.callback("effect.execute")
        program.send(id=execute["id"], result=None)
        program.result()
        self.assertEqual(self.ebb("effects", "rollback", execute["scope"]["id"], "--reason", "r").returncode, 0)
        program.ask("worker.start")
        undo = program.callback("effect.recover")
        stop = program.begin("worker.stop")
        self.assertIn("cannot drain", program.refusal("drain", within=undo["id"])["message"])
        program.send(id=undo["id"], result=None)
        self.assertEqual(program.receive()["id"], stop)

    def test_tagged_values_come_back_exactly(self):
        values = [tagged("int", "-9223372036854775808"), tagged("int", "18446744073709551615"), 2 ** 53 - 1, 0.1,
                  tagged("int", str(2 ** 53)), *(tagged("float", text) for text in ("NaN", "-Infinity", "-0", "2")),
                  tagged("bytes", "AP8="), tagged("time", [-1, 5]), tagged("duration", [3, 999999999]),
                  tagged("set", [tagged("bytes", "")]), "\0é" * 100_000]
        first = self.program()
        first.begin("effect.run", effect=1, input=values)
        first.send(id=first.callback("effect.execute")["id"], result={"all": values})
        receipt = first.result()
        second = self.program()
        second.begin("receipt.recover", receipt=receipt)
        undo = second.callback("effect.recover")
        self.assertEqual((undo["input"], undo["output"]), (values, {"all": values}))

    def test_a_local_value_is_released_once_nothing_holds_it(self):
        program = self.program()
        program.refusal("effect.run", effect=9, input=tagged("local", 41))
        self.assertEqual(program.notified("released"), {"locals": [41]})

    def test_settings_come_from_the_program_before_the_environment(self):
        port = free_port()
        program = self.connect({"EBB_LEDGER": "theirs.db", "EBB_METRICS": f"127.0.0.1:{port}"})
        program.ask("initialize", protocol=1, ledger="ours.db", namespace="shop")
        program.send(method="effect.define", params={"effect": 1, "id": "charge"})
        program.begin("effect.run", effect=1)
        program.send(id=program.callback("effect.execute")["id"], result=None)
        program.result()
        self.assertEqual([scope["namespace"] for scope in program.ask("scope.list")], ["shop"])
        self.assertEqual([path.name for path in self.folder.glob("*.db")], ["ours.db"])
        self.assertIn('ebb_actions_total{effect="charge",outcome="succeeded",phase="execute"} 1\n',
                      request(port, "GET", "/metrics").body.decode())
        self.assertEqual(program.hang_up(), 0)


if __name__ == "__main__":
    unittest.main()
