"""Starting programs on loopback, loading them, and taking their measure."""
import http.client
import json
import os
import re
import shlex
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORKLOADS = HERE.parents[1] / "shared" / "bench"
EBB = os.environ.get("EBB", str(HERE.parent / "build" / "ebb"))
TELO = shlex.split(os.environ.get("TELO", ""))
SECONDS = int(os.environ.get("BENCH_SECONDS", "5"))

Command = Sequence[str | Path]
Environment = Mapping[str, object]


class Absent(Exception):
    """A peer that is not installed."""


@dataclass
class Result:
    rate: float  # a second
    p50: float | None = None  # milliseconds
    p99: float | None = None
    memory: float | None = None  # peak MiB
    answers: int = field(default=0, kw_only=True)


@dataclass
class Request:
    """A request, and the answer that each one must get. `body` is a Lua pattern."""

    method: str
    path: str
    status: int
    body: str = ""
    script: Path | None = None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(condition: Callable[[], object], what: str, pause: float = 0.02) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"gave up waiting for {what}")
        time.sleep(pause)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def fetch(port: int, method: str, path: str, body: object = None) -> tuple[int, bytes]:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=1200)) as link:
        if body is None:
            link.request(method, path)
        else:
            link.request(method, path, json.dumps(body), {"content-type": "application/json"})
        answer = link.getresponse()
        return answer.status, answer.read()


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder on the build's disk, since /tmp may be memory."""
    with tempfile.TemporaryDirectory(prefix="bench-", dir=Path(EBB).resolve().parent) as folder:
        yield Path(folder)


def with_process_environment(environment: Environment) -> dict[str, str]:
    return {**os.environ, **{name: str(value) for name, value in environment.items()}}


@dataclass
class Server:
    process: "subprocess.Popen[bytes]"
    port: int

    def memory(self, line: str = "VmHWM") -> float:
        """In MiB, with its children: the peak, or with VmRSS the present."""

        def of(pid: int) -> float:
            size = re.search(rf"{line}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            return (int(size[1]) / 1024 if size else 0) + sum(of(int(child)) for child in children)

        return of(self.process.pid)

    def cpu_seconds(self) -> float:
        """User and system time so far, of all its threads."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def drive(self, request: Request, connections: int, seconds: int = SECONDS) -> Result:
        command = [
            "wrk",
            "-t1",
            f"-c{connections}",
            f"-d{seconds}s",
            "--timeout",
            "30s",
            "-s",
            HERE / "check.lua",
            f"http://127.0.0.1:{self.port}{request.path}",
            "--",
            request.method,
            request.status,
            request.body,
            *filter(None, [request.script]),
        ]
        report = json.loads(
            subprocess.check_output([str(word) for word in command], text=True).splitlines()[-1]
        )
        if report["wrong"] or not report["requests"]:
            raise SystemExit(f"{request.path}: {report['wrong']} of {report['requests']} answers were wrong")
        rate = report["requests"] / report["seconds"]
        return Result(rate, report["p50"], report["p99"], self.memory(), answers=report["requests"])

    def load(self, request: Request, connections: int) -> Result:
        """Warms the server up first, which a JIT compiler needs."""
        self.drive(request, connections, 2)
        return self.drive(request, connections)

    def load_unread(self, request: Request, connections: int) -> Result:
        """Reads the answers only while it warms up: that would hold the fastest servers to wrk's pace."""
        self.drive(request, connections, 2)
        return self.drive(replace(request, status=0), connections)


@contextmanager
def serving(command: Command, folder: Path, environment: Environment, port: int = 0) -> Iterator[Server]:
    """Runs a program that listens on PORT."""
    port = port or free_port()
    log = folder / f"{port}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=with_process_environment({"PORT": port, **environment}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        wait_for(lambda: is_listening(port) or process.poll() is not None, f"{command[0]} to listen", 0.005)
        if process.poll() is not None:
            raise SystemExit(f"{command[0]} exited: {log.read_text()[-2000:]}")
        yield Server(process, port)
    finally:
        process.terminate()
        try:
            process.wait(15)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def time_command(command: Command, expected: str, environment: Environment, runs: int) -> Result:
    """Runs a command to its end, several times. The rate is that of the median run."""
    variables = with_process_environment(environment)
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        output = subprocess.check_output(command, env=variables, text=True)
        times.append(1000 * (time.perf_counter() - began))
        if output.strip() != expected:
            raise SystemExit(f"{command[-1]} printed {output!r}, and not {expected!r}")
    peak = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command], env=variables, capture_output=True, check=True
    )
    median = statistics.median(times)
    return Result(1000 / median, median, memory=int(peak.stderr.split()[-1]) / 1024)
