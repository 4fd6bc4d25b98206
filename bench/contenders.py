"""Ebb, its peers and the machine's limits. Each function takes one measurement, or raises Absent."""
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from measure import (
    Absent,
    EBB,
    Environment,
    HERE,
    Request,
    Result,
    TELO,
    WORKLOADS,
    fetch,
    free_port,
    scratch,
    serving,
    time_command,
)

PEERS = HERE / "peers"
GREETING = Request("GET", "/hello?name=Ada", 200, '^{"greeting":"Hello, Ada"}$')
KEPT = Request("POST", "/commit", 201, '"effect.scope"')
UNDONE = Request("POST", "/rollback", 204)


def runner(name: str) -> list[str]:
    if name == "Ebb":
        return [EBB, "run"]
    if not TELO:
        raise Absent
    return TELO


def disk_syncs() -> Result:
    """A block written over one that exists, and synced: what a commit to a reused log costs."""
    with scratch() as folder, open(folder / "log", "wb", buffering=0) as log:
        blocks, block = 1024, bytes(4096)
        log.write(block * blocks)
        os.fsync(log)
        syncs, began = 0, time.perf_counter()
        while time.perf_counter() < began + 2:
            os.pwrite(log.fileno(), block, syncs % blocks * len(block))
            os.fdatasync(log)
            syncs += 1
        return Result(syncs / (time.perf_counter() - began))


def nginx() -> Result:
    if not shutil.which("nginx", path="/usr/sbin"):
        raise Absent
    with scratch() as folder:
        port = free_port()
        (folder / "nginx.conf").write_text(
            f"""
            daemon off; worker_processes auto; pid nginx.pid; error_log stderr;
            events {{}}
            http {{
              access_log off; keepalive_requests 1000000000; default_type application/json;
              server {{ listen 127.0.0.1:{port} reuseport; return 200 '{{"greeting":"Hello, Ada"}}'; }}
            }}"""
        )
        with serving(["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf"], folder, {}, port) as server:
            return server.load_unread(GREETING, 32)


def api(name: str) -> Result:
    with scratch() as folder, serving([*runner(name), WORKLOADS / "api.yaml"], folder, {}) as server:
        return server.load_unread(GREETING, 32)


def hello(name: str) -> Result:
    return time_command([*runner(name), WORKLOADS / "hello.yaml"], "hello", {}, 50 if name == "Ebb" else 3)


def loop(name: str) -> Result:
    """Turns a second, with the time of a run of one turn taken off."""
    turns = 2_000_000 if name == "Ebb" else 200_000
    command = [*runner(name), str(WORKLOADS / "loop.yaml")]
    long = time_command(command, f"total {678 * turns}", {"N": turns}, 3)
    short = time_command(command, "total 0", {"N": 1}, 3)
    return Result(turns / (1 / long.rate - 1 / short.rate), memory=long.memory)


def script() -> Result:
    """Calls a second, with the time of a run of one call taken off. Each waits for the one before it."""
    if not shutil.which("node"):
        raise Absent
    calls = 50_000
    command = [EBB, "run", str(HERE / "script.yaml")]
    long = time_command(command, f"total {calls}", {"N": calls}, 3)
    short = time_command(command, "total 1", {"N": 1}, 3)
    return Result(calls / (1 / long.rate - 1 / short.rate))


def transfer(name: str) -> Result:
    with scratch() as folder:
        with serving(
            [*runner(name), WORKLOADS / "transfer.yaml"], folder, {"BANK_DB": folder / "bank.db"}
        ) as server:
            result = server.load(
                Request("POST", "/transfers", 201, '"moved":%d+', WORKLOADS / "transfer.lua"), 32
            )
            if b'"total":100000000' not in fetch(server.port, "GET", "/total")[1]:
                raise SystemExit("transfer.yaml lost money")
        with closing(sqlite3.connect(folder / "bank.db")) as bank:
            if bank.execute("SELECT count(*) FROM transfers").fetchone()[0] < result.answers:
                raise SystemExit("transfer.yaml answered for transfers that it did not store")
        return result


def durable(name: str) -> Result:
    with scratch() as folder:
        with serving(
            [*runner(name), WORKLOADS / "durable.yaml"], folder, {"JOURNAL_DIR": folder / "j"}
        ) as server:
            return server.load(Request("POST", "/runs", 201, '^{"total":65}$'), 32)


def psql(url: str, statement: str) -> str:
    program = Path(os.environ["EBB_TEST_POSTGRES_BIN"]) / "psql"
    return subprocess.check_output([program, "-qAt", url, "-c", statement], text=True).strip()


@contextmanager
def database() -> Iterator[str]:
    """The URL of an empty database on the cluster of with_postgres.sh."""
    admin, name = os.environ.get("EBB_TEST_POSTGRES"), f"bench_{uuid.uuid4().hex}"
    if not admin:
        raise Absent
    psql(admin, f"CREATE DATABASE {name}")
    try:
        yield admin.replace("/postgres?", f"/{name}?")
    finally:
        psql(admin, f"DROP DATABASE {name} WITH (FORCE)")


def saga(request: Request, connections: int, ledger: str = "ledger.db") -> Result:
    with scratch() as folder:
        with serving([EBB, "run", WORKLOADS / "saga.yaml"], folder, {"EBB_LEDGER": ledger}) as server:
            return server.load(request, connections)


def syncs_per_saga() -> float:
    """Kept sagas, one at a time. They are too few for a checkpoint, and the lease too long for a renewal."""
    sagas = 100
    environment = {"EBB_LEDGER": "ledger.db", "EBB_LEASE": "10m"}
    with scratch() as folder, serving([EBB, "run", WORKLOADS / "saga.yaml"], folder, environment) as server:
        fetch(server.port, KEPT.method, KEPT.path)
        watch = ["strace", "-f", "-e", "trace=fsync,fdatasync", "-o", "syncs", "-p", str(server.process.pid)]
        with subprocess.Popen(watch, cwd=folder, stderr=subprocess.PIPE) as strace:
            assert strace.stderr
            strace.stderr.readline()  # it has attached
            statuses = {fetch(server.port, KEPT.method, KEPT.path)[0] for _ in range(sagas)}
            strace.terminate()
        if statuses != {KEPT.status}:
            raise SystemExit(f"sagas under strace were answered with {statuses}")
        return (folder / "syncs").read_text().count("sync(") / sagas


def saga_on_postgres(request: Request, connections: int) -> Result:
    with database() as url:
        return saga(request, connections, url)


def installed(package: str) -> Path:
    if not (PEERS / "node_modules" / package).exists():
        raise Absent
    return PEERS / "node_modules" / package


def node_saga(program: str, environment: Environment, request: Request, connections: int) -> Result:
    with scratch() as folder, serving(["node", PEERS / program], folder, environment) as server:
        return server.load(Request("POST", request.path, 200, request.path[1:]), connections)


def sdk_saga(request: Request, connections: int, ledger: str = "ledger.db") -> Result:
    installed("ebb-sdk")
    packaged = str(Path(EBB).with_name("portable") / "ebb")
    return node_saga("ebb.mjs", {"EBB_BINARY": packaged, "EBB_LEDGER": ledger}, request, connections)


def sdk_saga_on_postgres(request: Request, connections: int) -> Result:
    with database() as url:
        return sdk_saga(request, connections, url)


def dbos(request: Request, connections: int) -> Result:
    installed("@dbos-inc/dbos-sdk")
    with database() as url:
        return node_saga("dbos.mjs", {"DATABASE_URL": url}, request, connections)


def restate(request: Request, connections: int) -> Result:
    program = installed("@restatedev/restate-server-linux-x64") / "bin" / "restate-server"
    isolated = ["unshare", "--net", "--map-root-user", sys.executable, str(HERE / "restate.py")]
    report = subprocess.check_output([*isolated, str(program), request.path, str(connections)])
    return Result(**json.loads(report))


def bare_ledger(mode: str, threads: int) -> Result:
    with scratch() as folder:
        command = [
            str(Path(EBB).parent / "bench" / "ledger_bench"),
            str(folder / "ledger.db"),
            mode,
            str(threads),
        ]
        return Result(*map(float, subprocess.check_output(command).split()))
