// The same tools on each official server library: official_server.mjs modern|dual|legacy stdio|PORT
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";

import { getRequestListener } from "@hono/node-server";
import { McpServer as LegacyServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const [era, place] = process.argv.slice(2);
const identity = { name: "official", version: "1" };
const text = (text) => ({ content: [{ type: "text", text }] });
let noteCancellation;
const cancelled = new Promise((resolve) => (noteCancellation = resolve));

function withTools(server, spoken) {
  const said = z.object({ said: z.string().meta({ "x-mcp-header": "Said" }) });
  server.registerTool("echo", { inputSchema: said, outputSchema: z.object({ said: z.string() }) }, (input) => ({
    ...text(input.said),
    structuredContent: input,
  }));
  server.registerTool("era", {}, () => text(spoken));
  server.registerTool("cut", {}, () => text("a😀".slice(0, 2)));
  server.registerTool("fail", {}, () => ({ ...text("out of paper"), isError: true }));
  server.registerTool("hang", {}, (context) => {
    (context.signal ?? context.mcpReq.signal).addEventListener("abort", noteCancellation);
    return new Promise(() => {});
  });
  server.registerTool("await_cancellation", {}, () => cancelled.then(() => text("cancelled")));
  return server;
}

const current = (context) => withTools(new McpServer(identity), context.era);
const legacy = () => withTools(new LegacyServer(identity), "legacy");

function legacyListener() {
  const sessions = new Map();
  return async (request, response) => {
    const id = request.headers["mcp-session-id"];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => sessions.set(id, transport),
      onsessionclosed: () => console.log("session ended"),
    });
    await legacy().connect(transport);
    await transport.handleRequest(request, response);
  };
}

const options = era === "modern" ? { legacy: "reject" } : {};
if (place !== "stdio") {
  const listener = era === "legacy" ? legacyListener() : getRequestListener(createMcpHandler(current, options).fetch);
  createServer(listener).listen(Number(place), "127.0.0.1");
} else if (era === "legacy") {
  await legacy().connect(new StdioServerTransport());
} else {
  serveStdio(current, options);
}
