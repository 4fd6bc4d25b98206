"""Debian's RabbitMQ, on ports and in a folder of its own. It listens only on loopback, and dies with its test."""
import contextlib
import os
import subprocess
import tempfile
import uuid
from pathlib import Path

import pika

from ebb_support import PATIENCE, free_port, is_listening, wait_for

# The one in /usr/sbin works only as root or as the system's own user.
SERVER = "/usr/lib/rabbitmq/bin/rabbitmq-server"
DIES_WITH_US = ["setpriv", "--pdeathsig", "KILL"]
USER, PASSWORD, ENCODED_PASSWORD = "shop", "pä/ss@w0rd", "p%C3%A4%2Fss%40w0rd"

CONFIG = """
listeners.tcp.1 = 127.0.0.1:{port}
listeners.ssl.1 = 127.0.0.1:{tls_port}
ssl_options.certfile = {folder}/server.crt
ssl_options.keyfile = {folder}/server.key
default_user = {user}
default_pass = {password}
disk_free_limit.absolute = 1MB
"""


class Broker(contextlib.AbstractContextManager):
    def __init__(self):
        self.temporary = tempfile.TemporaryDirectory(prefix="ebb-rabbitmq-")
        self.folder = Path(self.temporary.name)
        self.port, self.tls_port, self.epmd_port, self.node_port = self.distinct_ports(4)
        self.cookie = uuid.uuid4().hex
        self.certificate = self.folder / "server.crt"
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
             "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost",
             "-keyout", self.folder / "server.key", "-out", self.certificate], check=True, capture_output=True)
        (self.folder / "rabbitmq.conf").write_text(CONFIG.format(
            port=self.port, tls_port=self.tls_port, folder=self.folder, user=USER, password="first"))
        (self.folder / ".erlang.cookie").touch(0o600)
        (self.folder / ".erlang.cookie").write_text(self.cookie)
        self.epmd = subprocess.Popen([*DIES_WITH_US, "epmd", "-address", "127.0.0.1", "-port", str(self.epmd_port)],
                                     stderr=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.epmd_port), "epmd")
        self.start()
        password = ",".join(map(str, PASSWORD.encode()))
        self.evaluate(f'rabbit_auth_backend_internal:change_password(<<"{USER}">>, <<{password}>>, <<"test">>)')

    @staticmethod
    def distinct_ports(count):
        ports = set()
        while len(ports) < count:
            ports.add(free_port())
        return ports

    def start(self):
        files = {"CONFIG_FILE": "rabbitmq.conf", "ADVANCED_CONFIG_FILE": "advanced.config", "MNESIA_BASE": "data",
                 "CONF_ENV_FILE": "env.conf", "ENABLED_PLUGINS_FILE": "plugins", "LOG_BASE": "logs"}
        environment = {
            "PATH": os.environ["PATH"], "HOME": str(self.folder), "LANG": "C.UTF-8",
            "ERL_EPMD_PORT": str(self.epmd_port), "ERL_EPMD_ADDRESS": "127.0.0.1",
            "RABBITMQ_NODENAME": "rabbit@localhost", "RABBITMQ_DIST_PORT": str(self.node_port),
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS":
                "+S 2 -start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
            "RUNNING_UNDER_SYSTEMD": "true",  # so the script becomes the server, instead of its parent
            **{f"RABBITMQ_{name}": str(self.folder / file) for name, file in files.items()}}
        with open(self.folder / "output", "ab") as output:
            self.process = subprocess.Popen([*DIES_WITH_US, SERVER], env=environment, cwd=self.folder,
                                            stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        wait_for(lambda: is_listening(self.tls_port) or self.process.poll() is not None, "RabbitMQ")
        assert self.process.poll() is None, (self.folder / "output").read_text()

    def stop(self):
        self.evaluate("rabbit:stop()")
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        self.kill()
        self.epmd.kill()
        self.epmd.wait()
        self.temporary.cleanup()

    def evaluate(self, erlang):
        """What rabbitmqctl does, without the second that it takes to start."""
        answer = subprocess.run(["erl_call", "-address", f"127.0.0.1:{self.node_port}", "-c", self.cookie, "-e"],
                                input=erlang + ".\n", capture_output=True, text=True, timeout=PATIENCE)
        assert answer.stdout.startswith("{ok,"), answer
        return answer.stdout.strip()[len("{ok,"):-1].strip()

    def url(self, scheme="amqp", host="127.0.0.1", port=None, password=ENCODED_PASSWORD):
        return f"{scheme}://{USER}:{password}@{host}:{port or self.port}"

    def connect(self):
        return pika.BlockingConnection(pika.ConnectionParameters(
            "127.0.0.1", self.port, credentials=pika.PlainCredentials(USER, PASSWORD), heartbeat=0))

    def count(self, queue, what="messages"):
        """`messages` counts the unacknowledged ones too, which no client can see."""
        return int(self.evaluate(
            f'{{ok, Q}} = rabbit_amqqueue:lookup(rabbit_misc:r(<<"/">>, queue, <<"{queue}">>)),'
            f'[{{_, Count}}] = rabbit_amqqueue:info(Q, [{what}]), Count'))

    @contextlib.contextmanager
    def memory_alarm(self):
        self.evaluate("rabbit_alarm:set_alarm({{resource_limit, memory, node()}, []})")
        try:
            yield
        finally:
            self.evaluate("rabbit_alarm:clear_alarm({resource_limit, memory, node()})")

    @contextlib.contextmanager
    def consumer_timeout(self, milliseconds):
        """For the channels that are opened meanwhile."""
        change = ("application:set_env(rabbit, consumer_timeout, {}),"
                  "application:set_env(rabbit, channel_tick_interval, {})")
        self.evaluate(change.format(milliseconds, 50))
        try:
            yield
        finally:
            self.evaluate(change.format(1_800_000, 60_000))
