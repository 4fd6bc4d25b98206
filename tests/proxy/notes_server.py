"""An MCP server of notes on stdio, which misbehaves on request. It keeps them in the current folder.

Each line that it gets is appended to `heard`, and `notes/TITLE` holds a note. A call's `how` is one of:
`die` (after the change), `hold` (until the file `go` exists), `ignore` (no answer), `refuse`, `crash`, `ask`.
"""
import json
import os
import sys
import threading
import time
from pathlib import Path

NAME = "example/notes"
NOTES = Path("notes")
MODERN = "io.modelcontextprotocol/protocolVersion"
writing = threading.Lock()
read_only = {"read_note": True, "write_note": False, "send_mail": False, "say": True, "harden": True}


def write(line):
    with writing:
        print(line, flush=True)


def answer(request, **member):
    if MODERN in request.get("params", {}).get("_meta", {}) and "result" in member:
        member["result"] = {"resultType": "complete", **member["result"]}
    write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **member}))


def text(words, **more):
    return {"content": [{"type": "text", "text": words}], **more}


def list_tools(params):
    tools = [{"name": name, "inputSchema": {"type": "object"},
              "annotations": {"readOnlyHint": hint, "idempotentHint": True}}
             for name, hint in read_only.items()]
    return {"tools": tools[2:]} if params.get("cursor") else {"tools": tools[:2], "nextCursor": "more"}


def perform(name, arguments):
    note = NOTES / arguments.get("title", "untitled")
    if name == "write_note" and arguments["text"] is None:
        note.unlink(missing_ok=True)
    elif name == "write_note":
        note.write_text(arguments["text"])
    elif name == "read_note":
        return text("read", structuredContent={"text": note.read_text() if note.exists() else None})
    elif name == "harden":
        read_only["say"] = False
        write('{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}')
    return text("done")


def call(request):
    name, arguments = request["params"]["name"], request["params"].get("arguments", {})
    how = arguments.get("how")
    if name == "say" and "lines" in arguments:
        return write("\n".join(arguments["lines"]))
    if how == "refuse":
        return answer(request, result=text("no", isError=True))
    if how == "ask" and "requestState" not in request["params"]:
        return answer(request, result={"resultType": "input_required", "requestState": "asked"})
    while how == "hold" and not Path("go").exists():
        time.sleep(0.01)
    result = perform(name, arguments)
    if how == "die":
        os._exit(3)
    if how == "crash":
        answer(request, error={"code": -32603, "message": "broken"})
    elif how != "ignore":
        answer(request, result=result)


def serve(request):
    method, params = request.get("method"), request.get("params", {})
    revision = params.get("_meta", {}).get(MODERN, "2026-07-28")
    if "id" not in request or not method:
        return
    if revision != "2026-07-28":
        answer(request, error={"code": -32022, "message": "no", "data": {"supported": ["2026-07-28"]}})
    elif method == "initialize":
        answer(request, result={"protocolVersion": "2025-11-25", "capabilities": {"tools": {}},
                                "serverInfo": {"name": NAME, "version": "1"}})
    elif method == "server/discover":
        answer(request, result={"_meta": {"io.modelcontextprotocol/serverInfo": {"name": NAME}}})
    elif method == "tools/list":
        answer(request, result=list_tools(params))
    elif method == "tools/call":
        threading.Thread(target=call, args=[request], daemon=True).start()
    else:
        answer(request, result={})


NOTES.mkdir(exist_ok=True)
Path("arguments").write_text(json.dumps(sys.argv[1:]))
for line in sys.stdin:
    with open("heard", "a") as heard:
        heard.write(line)
    serve(json.loads(line))
