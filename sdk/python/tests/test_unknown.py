"""Which exceptions are unknown outcomes, with real clients on loopback, and what settles those."""
import asyncio
import concurrent.futures
import errno
import inspect
import os
import socket
import socketserver
import struct
import subprocess
import threading
import unittest
import unittest.mock
import urllib.request
from contextlib import closing

from sdk_support import PATIENCE, Boom, LedgerTest, ebb, library, main, raising
from ebb_support import free_port

BODY = b'{"error": {"message": "no"}}'
CONFLICT = b"HTTP/1.1 409 No\r\nconnection: close\r\ncontent-length: 2\r\n\r\n{}"
EXPECTED = {"silent": "unknown", "hang-up": "unknown", "reset": "unknown", "cut": "unknown", "garbage": "unknown",
            "408": "unknown", "500": "unknown", "503": "unknown", "400": "failed", "402": "failed", "429": "failed",
            "refused": "failed"}


class Partner(socketserver.StreamRequestHandler):
    """Misbehaves as the first part of the path says."""

    def handle(self):
        fault = self.rfile.readline().split(b"/")[1].split()[0].decode()
        headers = dict(line.lower().split(b":", 1) for line in iter(self.rfile.readline, b"\r\n"))
        self.rfile.read(int(headers.get(b"content-length", 0)))
        if fault == "silent":
            self.rfile.read()
        elif fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        elif fault == "cut":
            self.wfile.write(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n9\r\nab")
        elif fault == "garbage":
            self.wfile.write(b"nonsense\r\n\r\n")
        elif fault != "hang-up":
            self.wfile.write(b"HTTP/1.1 %s No\r\nconnection: close\r\ncontent-length: %d\r\n\r\n%s"
                             % (fault.encode(), len(BODY), BODY))


class OutcomeTest(LedgerTest):
    def outcome_of(self, execute, *given, **options):
        effect = self.effect(execute, **options)
        with self.assertRaises(Exception) as caught:
            asyncio.run(effect(*given)) if isinstance(effect, ebb.AsyncEffect) else effect(*given)
        self.error = caught.exception
        [receipt] = ebb.show_scope(ebb.list_scopes(limit=1)[0].id)["receipts"]
        self.assertEqual(isinstance(self.error, ebb.EffectOutcomeUnknownError), receipt["outcome"] == "unknown")
        return receipt["outcome"]


class Clients(OutcomeTest):
    def check(self, post, **differences):
        server = self.enterContext(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Partner))
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.shutdown)
        self.enterContext(unittest.mock.patch.dict("os.environ", no_proxy="*"))
        for fault, expected in {**EXPECTED, **differences}.items():
            with self.subTest(fault):
                port = free_port() if fault == "refused" else server.server_address[1]
                self.timeout = 0.1 if fault == "silent" else PATIENCE
                outcome = self.outcome_of(post, f"http://127.0.0.1:{port}/{fault}")
                self.assertEqual(outcome, expected, repr(self.error))

    def test_urllib(self):
        self.check(lambda url: urllib.request.urlopen(url, b"{}", self.timeout).read())

    def test_requests(self):
        requests = library("requests")
        self.check(lambda url: requests.post(url, b"{}", timeout=self.timeout).raise_for_status())

    def test_httpx(self):
        httpx = library("httpx")
        with httpx.Client(trust_env=False) as session:
            self.check(lambda url: session.post(url, content=b"{}", timeout=self.timeout).raise_for_status())

    def test_httpx_awaited(self):
        httpx = library("httpx")

        async def post(url):
            async with httpx.AsyncClient(trust_env=False, verify=False) as session:
                (await session.post(url, content=b"{}", timeout=self.timeout)).raise_for_status()

        self.check(post)

    def test_aiohttp(self):
        aiohttp = library("aiohttp")

        async def post(url):
            async with aiohttp.request("POST", url, data=b"{}", raise_for_status=True,
                                       timeout=aiohttp.ClientTimeout(self.timeout)) as response:
                await response.read()

        self.check(post)

    def test_botocore(self):
        session, config = library("botocore.session").get_session(), library("botocore.config")

        def post(url):
            settings = config.Config(read_timeout=self.timeout, retries={"total_max_attempts": 1})
            session.create_client("kinesis", "local", endpoint_url=url, aws_access_key_id="none",
                                  aws_secret_access_key="none", config=settings).delete_stream(StreamName="a")

        self.check(post, refused="unknown")

    def test_stripe(self):
        stripe = library("stripe")
        stripe.enable_telemetry, stripe.api_key = False, "none"

        def post(url):
            stripe.api_base, stripe.default_http_client = url, stripe.http_client.RequestsClient(self.timeout)
            stripe.Charge.create(amount=1)

        self.check(post, refused="unknown")
        self.assertEqual(self.outcome_of(raising(stripe.error.APIError("not JSON", http_status=200))), "unknown")

    def test_stripes_objects_are_stored(self):
        charge = library("stripe").Charge.construct_from({"id": "ch_1", "source": {"last4": "4242"}}, "secret")
        ebb.recover(self.effect(lambda: charge, recover=self.events.append).run().receipt)
        self.assertEqual(repr(self.events[0].output), "{'id': 'ch_1', 'source': {'last4': '4242'}}")


class LostSends(OutcomeTest):
    """The server reads a request and dies, so that a retry is refused."""

    def setUp(self):
        super().setUp()
        self.enterContext(unittest.mock.patch.dict("os.environ", no_proxy="*"))

    def dying(self, *answers):
        """Takes a connection for each answer, and gives its port."""
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))

        def serve():
            for number, answer in enumerate(answers or [b""], 1):
                with listener.accept()[0] as connection:
                    connection.recv(65536)
                    if number >= len(answers):
                        listener.close()
                    connection.sendall(answer)

        threading.Thread(target=serve, daemon=True).start()
        return listener.getsockname()[1]

    def outcomes(self, send, *ports):
        return [self.outcome_of(send, f"http://127.0.0.1:{port}") for port in ports]

    def test_urllib3(self):
        pool = self.enterContext(library("urllib3").PoolManager())
        self.assertEqual(self.outcomes(lambda url: pool.request("PUT", url), self.dying(), free_port()),
                         ["unknown", "failed"])
        self.assertEqual(self.outcome_of(raising(self.error.with_traceback(None))), "unknown")

    def test_requests(self):
        requests = library("requests")
        session = self.enterContext(requests.Session())
        session.mount("http://", requests.adapters.HTTPAdapter(max_retries=2))
        ports = self.dying(), self.dying(b"", CONFLICT), self.dying(CONFLICT), free_port()
        self.assertEqual(self.outcomes(lambda url: session.put(url).raise_for_status(), *ports),
                         ["unknown", "unknown", "failed", "failed"])

    def test_botocore(self):
        session = library("botocore.session").get_session()
        settings = library("botocore.config").Config(retries={"total_max_attempts": 2})

        def delete(url):
            session.create_client("lambda", "local", endpoint_url=url, aws_access_key_id="none",
                                  aws_secret_access_key="none", config=settings).delete_function(FunctionName="a")

        self.assertEqual(self.outcomes(delete, self.dying(), self.dying(b"", CONFLICT), self.dying(CONFLICT)),
                         ["unknown", "unknown", "failed"])

    def test_aiohttp(self):
        aiohttp = library("aiohttp")

        async def delete(url):
            async with aiohttp.ClientSession() as session:
                await session.delete(url)

        self.assertEqual(self.outcomes(delete, self.dying(), free_port()), ["unknown", "failed"])

    def test_redis(self):
        redis, retry = library("redis"), library("redis.retry").Retry(library("redis.backoff").NoBackoff(), 1)
        client = redis.Redis("127.0.0.1", self.dying(), retry=retry, retry_on_error=[redis.ConnectionError])
        self.assertEqual(self.outcome_of(lambda: client.incr("a")), "unknown")

    def test_grpc(self):
        grpc = library("grpc")
        channel = self.enterContext(grpc.insecure_channel(f"127.0.0.1:{self.dying()}"))
        self.assertEqual(self.outcome_of(lambda: channel.unary_unary("/shop/Charge")(b"")), "unknown")
        codes = grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.NOT_FOUND
        errors = [grpc.aio.AioRpcError(code, None, None) for code in codes]
        self.assertEqual([self.outcome_of(raising(error)) for error in errors], ["unknown", "failed"])

    def test_the_errors_of_mysql_and_mongodb(self):
        mysql, mongo = library("pymysql"), library("pymongo.errors")
        errors = mysql.OperationalError(2013, "lost"), mongo.AutoReconnect(), mysql.OperationalError(1213, "deadlock")
        self.assertEqual([self.outcome_of(raising(error)) for error in errors], ["unknown", "unknown", "failed"])
        self.assertEqual(self.outcome_of(lambda: mysql.connect(host="127.0.0.1", port=free_port())), "failed")

    def test_no_route_is_a_failure_only_while_connecting(self):
        for number in (errno.EHOSTUNREACH, errno.ENETRESET):
            for step, expected in (("socket.socket.connect", "failed"), ("http.client.HTTPResponse.begin", "unknown")):
                with unittest.mock.patch(step, raising(OSError(number, "no route"))):
                    self.assertEqual(self.outcomes(lambda url: urllib.request.urlopen(url), self.dying()), [expected])


@unittest.skipUnless("EBB_TEST_POSTGRES" in os.environ, "it needs tests/support/with_postgres.sh")
class Databases(OutcomeTest):
    def check(self, driver):
        def commit(statement, lose=False, **settings):
            with closing(driver.connect(os.environ["EBB_TEST_POSTGRES"], **settings)) as connection:
                connection.cursor().execute(statement)
                if lose:
                    with socket.socket(fileno=os.dup(connection.fileno())) as same:
                        same.shutdown(socket.SHUT_RDWR)
                connection.commit()

        self.assertEqual(self.outcome_of(lambda: commit("SELECT 1", lose=True)), "unknown", self.error)
        for failure in (lambda: commit("SELECT 1 / 0"), lambda: commit("SELECT 1", port=free_port()),
                        lambda: commit("SET statement_timeout = 1; SELECT pg_sleep(9)"),
                        lambda: commit("SELECT 1", password="wrong")):
            self.assertEqual(self.outcome_of(failure), "failed", self.error)

    def test_psycopg(self):
        self.check(library("psycopg"))

    def test_psycopg2(self):
        self.check(library("psycopg2"))


class Rule(OutcomeTest):
    def test_doubt_is_found_through_causes(self):
        caused, implied, looped = Boom(), Boom(), Boom()
        caused.__cause__, implied.__context__, looped.__cause__ = BrokenPipeError(), TimeoutError(), Boom(looped)
        doubtful = [caused, implied, ExceptionGroup("", [Boom(), TimeoutError()]), concurrent.futures.CancelledError(),
                    asyncio.CancelledError(), ConnectionError()]
        for error in doubtful:
            self.assertEqual((self.outcome_of(raising(error)), self.error.__cause__), ("unknown", error))
        for error in (looped, socket.gaierror(), FileNotFoundError(), StopIteration()):
            self.assertEqual((self.outcome_of(raising(error)), self.error), ("failed", error))

    def test_a_child_process_that_is_killed(self):
        for command, timeout, outcome in [("exec sleep 60", 0.01, "unknown"), ("kill $$", None, "unknown"),
                                          ("exit 1", None, "failed")]:
            found = self.outcome_of(lambda: subprocess.run(command, shell=True, check=True, timeout=timeout))
            self.assertEqual(found, outcome, command)

    def test_a_refusal_speaks_only_for_its_own_try(self):
        class APIConnectionError(Exception):
            pass

        retried = ConnectionRefusedError()
        retried.__context__ = ConnectionError()
        for error in (retried, ExceptionGroup("", [ConnectionError(), ConnectionRefusedError()]),
                      APIConnectionError(ConnectionRefusedError())):
            self.assertEqual(self.outcome_of(raising(error)), "unknown")

    def test_the_error_that_started_a_rollback_is_no_cause_of_an_undos(self):
        failing = self.effect(recover=raising(Boom()))
        error = self.raised(ebb.RollbackError, self.scope_of, failing, raising(TimeoutError()))
        self.assertEqual(error.result.units[0].status, "failed")

    def test_an_exception_that_cannot_be_examined(self):
        class Awkward(Exception):
            response = code = property(raising(KeyError()))
            __str__ = raising(KeyError())

        self.assertEqual((self.outcome_of(raising(Awkward())), type(self.error)), ("failed", Awkward))

    def test_unknown_adds_to_the_rule_in_both_phases(self):
        options = {"unknown": lambda error: isinstance(error, Boom)}
        self.assertEqual([self.outcome_of(raising(error), **options) for error in (Boom(), TimeoutError(), KeyError())],
                         ["unknown", "unknown", "failed"])
        self.assertEqual(ebb.recover(self.effect(recover=raising(Boom()), **options).run().receipt).status, "ambiguous")

    def test_refused_overrules_it(self):
        timeout = TimeoutError()
        self.assertEqual(self.outcome_of(raising(timeout), refused=lambda error: error is timeout), "failed")
        self.assertEqual((self.error.code, self.error.__cause__), ("EFFECT_REFUSED", timeout))

    def test_a_test_that_raises_leaves_the_doubt(self):
        self.assertEqual(self.outcome_of(raising(TimeoutError()), refused=raising(Boom())), "unknown")
        self.assertEqual(self.outcome_of(raising(KeyError()), unknown=raising(Boom())), "unknown")

    def test_a_test_that_gives_an_awaitable_is_broken(self):
        made = []

        def later(_):
            made.append(asyncio.sleep(0))
            return made[-1]

        self.assertEqual(self.outcome_of(raising(TimeoutError()), refused=later), "unknown")
        self.assertEqual(self.outcome_of(raising(KeyError()), unknown=later), "unknown")
        self.assert_code("EFFECT_RESOURCE_FAILED", self.effect(resource=later))
        self.assertEqual(list(map(inspect.getcoroutinestate, made)), [inspect.CORO_CLOSED] * 3)
        self.assertEqual(self.outcome_of(raising(TimeoutError()), refused=lambda error: "truthy"), "failed")


class Safeguards(LedgerTest):
    def undo(self, undo):
        self.events.append(f"undo {undo.output}")

    def test_an_idempotent_change_is_sent_again_with_its_key_and_then_undone(self):
        sends = []

        def charge(order, execution):
            sends.append((order, execution.idempotency_key))
            if len(sends) == 1:
                raise TimeoutError
            return "ch_1"

        effect = self.effect(charge, recover=self.undo, idempotent="keyed")
        self.raised(ebb.RollbackError, self.scope_of, lambda: effect((1, b"a")))
        self.assertEqual((ebb.drain(), sends, self.undone), ([], [sends[0]] * 2, ["ch_1"]))

    def test_verify_finds_the_output(self):
        effect = self.effect(raising(TimeoutError()), recover=self.undo,
                             verify=lambda order: ebb.Verdict("succeeded", order + 1))
        self.raised(ebb.RollbackError, self.scope_of, lambda: effect(1))
        self.assertEqual((ebb.drain(), self.undone), ([], ["2"]))

    def test_an_undo_has_safeguards_of_its_own(self):
        verified = ebb.Recover(raising(TimeoutError()), verify=lambda undo: ebb.Verdict(undo.output))
        ebb.rollback(self.scope_of(self.effect(lambda: "succeeded", recover=verified)))
        self.assertEqual(ebb.drain(), [])
        ref = self.scope_of(self.effect(recover=raising(TimeoutError()), idempotent="only the execution is"))
        ebb.rollback(ref)
        self.assertEqual([(scope.ref, scope.attention) for scope in ebb.drain()], [(ref, ("unknown_outcome",))])


if __name__ == "__main__":
    main()
