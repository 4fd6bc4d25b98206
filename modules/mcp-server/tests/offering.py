"""Small applications that serve MCP, and the messages that clients send."""
import textwrap

from ebb_apps import application

MODERN = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
INFO = "serverInfo: {name: test, version: '1'}"

# `echo` gives its arguments back, and `wait` takes as long as it is told.
TOOLS = """
  - name: echo
    argumentsSchema: {type: object}
    handler: &same {kind: Run.Value, value: !cel inputs}
    inputs: !cel request.arguments
    result: {content: [], structuredContent: !cel result}
  - name: wait
    argumentsSchema: {type: object}
    handler: {kind: Timer.Delay}
    inputs: !cel request.arguments
    result: {content: []}
"""


def manifest(top, tools="", rest=""):
    """`top` ends the application's document. `tools` are more entries of the bundle `Tools`."""
    entries = TOOLS + textwrap.indent(textwrap.dedent(tools), "  ")
    bundle = f"---\nkind: Mcp.Tools\nmetadata: {{name: Tools}}\nentries:{entries}\n"
    text = application(f"{textwrap.dedent(top)}\n{bundle}{textwrap.dedent(rest)}")
    effect = "Effect: 'ebb:effect', " if " Effect." in text else ""
    return text.replace("imports: {", "imports: {Mcp: 'ebb:mcp-server', " + effect, 1)


def on_stdio(tools="", rest="", fields="", targets="!ref server"):
    server = f"---\nkind: Mcp.StdioServer\nmetadata: {{name: server}}\n{INFO}\ntools: [!ref Tools]\n{fields}"
    return manifest(f"targets: [{targets}]\n{server}", tools, rest)


def over_http(fields="", tools="", rest=""):
    return manifest(f"""
        ports: {{http: {{env: PORT}}}}
        targets: [!ref server]
        ---
        kind: Http.Server
        metadata: {{name: server}}
        host: 127.0.0.1
        port: !cel ports.http
        mounts: [{{path: /mcp, mount: {{kind: Mcp.HttpEndpoint, {INFO}, tools: [!ref Tools], {fields}}}}}]
        """, tools, rest)


def message(method, id=1, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params} | ({} if id is None else {"id": id})


def call(tool, id=1, **arguments):
    return message("tools/call", id, name=tool, arguments=arguments)
