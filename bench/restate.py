"""Measures Restate, and prints the result as JSON. usage: restate.py PROGRAM PATH CONNECTIONS

Its server looks for a newer release even with telemetry off, so this runs in a network namespace of its own.
"""
import dataclasses
import json
import subprocess
import sys

from measure import HERE, Request, fetch, free_port, scratch, serving, wait_for


def main(program: str, path: str, connections: str) -> None:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    ingress, admin = free_port(), free_port()
    settings = {
        "RESTATE_DISABLE_TELEMETRY": "true",
        "RESTATE_DEFAULT_NUM_PARTITIONS": 1,
        "RESTATE_LOG_FILTER": "error",
        "RESTATE_LISTEN_MODE": "tcp",
        "RESTATE_BIND_ADDRESS": f"127.0.0.1:{free_port()}",
        "RESTATE_ADVERTISED_HOST": "127.0.0.1",
        "RESTATE_ADMIN__BIND_ADDRESS": f"127.0.0.1:{admin}",
        "RESTATE_INGRESS__BIND_ADDRESS": f"127.0.0.1:{ingress}",
    }
    with (
        scratch() as folder,
        serving(["node", HERE / "peers" / "restate.mjs"], folder, {"RESTATE_LOGGING": "ERROR"}) as service,
        serving([program], folder, settings, ingress) as server,
    ):
        deployment = {"uri": f"http://127.0.0.1:{service.port}"}
        wait_for(lambda: fetch(admin, "POST", "/deployments", deployment)[0] < 300, "Restate's admin API", 0.5)
        wait_for(lambda: fetch(ingress, "POST", f"/saga{path}")[0] == 200, "Restate's partition", 0.5)
        result = server.load(Request("POST", f"/saga{path}", 200, path[1:]), int(connections))
        result.memory = server.memory() + service.memory()
        print(json.dumps(dataclasses.asdict(result)))


if __name__ == "__main__":
    main(*sys.argv[1:])
