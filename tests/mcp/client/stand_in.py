"""A legacy server on stdio that misbehaves as asked. It adds each message that it reads to `heard`."""
import json
import os
import signal
import sys
import time

habit = sys.argv[1] if len(sys.argv) > 1 else ""


def say(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def hear():
    line = sys.stdin.readline()
    with open("heard", "a") as heard:
        heard.write(line)
    return json.loads(line) if line else None


def text(words):
    return {"content": [{"type": "text", "text": words}]}


def call(request):
    answer = {"jsonrpc": "2.0", "id": request["id"], "result": text("done")}
    match request["params"]["name"]:
        case "hang":
            return
        case "exit":
            os._exit(3)
        case "fail":
            answer["result"] = {**text("out of paper"), "isError": True}
        case "fault":
            return say(id=request["id"], error={"code": -32602, "message": "no good", "data": 7})
        case "noisy":
            print("Loading...\n\n[1, 2]\n{}", flush=True)
            print("ERROR: the disk is full\nonly chatter", file=sys.stderr, flush=True)
        case "batch":
            answer = [{"jsonrpc": "2.0", "method": "notifications/message", "params": {}}, answer]
        case "huge":
            answer["result"] = text("x" * (64 << 20))
        case "deep":
            answer["result"]["structuredContent"] = json.loads("[" * 200 + "]" * 200)
        case "ask":
            say(id="a", method="ping")
            say(id="b", method="roots/list")
            answer["result"] = text(json.dumps([hear(), hear()]))
        case "environment":
            answer["result"] = text(os.environ["GIVEN"] + os.environ["EBB_LEDGER"])
    print(json.dumps(answer), end="\r\n", flush=True)


def list_tools(request):
    page = int(request["params"].get("cursor", 0))
    hints = {"readOnlyHint": True, "idempotentHint": True}
    tool = {"name": ["exit", "second", "third"][page % 3], "inputSchema": {"type": "object"}, "annotations": hints}
    is_last = page == 2 and habit != "endless"
    say(id=request["id"], result={"tools": [tool], "nextCursor": "" if is_last else str(page + 1)})


if habit == "broken":
    sys.exit("no licence key")
if habit == "stubborn":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
while request := hear():
    match request.get("method"):
        case "server/discover" if habit == "touchy":
            sys.exit(1)
        case "server/discover" if habit != "silent":
            say(id=request["id"], error={"code": -32601, "message": "Method not found"})
        case "initialize":
            say(id=request["id"], result={"protocolVersion": "2024-11-05", "capabilities": {}})
        case "tools/list":
            list_tools(request)
        case "tools/call":
            call(request)
if habit == "stubborn":
    time.sleep(100)
