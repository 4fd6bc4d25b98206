// Uses every feature of the official "everything" server with the official client, and prints what it saw.
// usage: use_everything.mjs COMMAND...
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import * as types from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const capabilities = { sampling: {}, elicitation: { form: {} }, roots: {} };
const client = new Client({ name: "test", version: "1" }, { capabilities });
client.setRequestHandler(types.CreateMessageRequestSchema, () => ({
  model: "none",
  role: "assistant",
  content: { type: "text", text: "sampled by the client" },
}));
client.setRequestHandler(types.ElicitRequestSchema, () => ({ action: "accept", content: { name: "elicited" } }));
client.setRequestHandler(types.ListRootsRequestSchema, () => ({ roots: [{ uri: "file:///a-root" }] }));
const hasAllTools = new Promise((resolve) =>
  client.setNotificationHandler(types.LoggingMessageNotificationSchema, resolve),
);
await client.connect(new StdioClientTransport({ command, args, stderr: "ignore" }));
await hasAllTools;

const call = (name, input, options) => client.callTool({ name, arguments: input }, undefined, options);
const seen = {
  server: [client.getServerVersion(), client.getServerCapabilities(), client.getInstructions()],
  tools: (await client.listTools()).tools,
  prompts: await client.listPrompts(),
  prompt: await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }),
  resources: await client.listResources(),
  image: await call("get-tiny-image", {}),
  roots: await call("get-roots-list", {}),
  sampling: await call("trigger-sampling-request", { prompt: "hello" }),
  elicitation: await call("trigger-elicitation-request", {}),
};
seen.resource = await client.readResource({ uri: seen.resources.resources[0].uri });

const cancelling = new AbortController();
const onprogress = (progress) => {
  seen.progress ??= progress;
  cancelling.abort("enough");
};
await call("trigger-long-running-operation", { duration: 1, steps: 10 }, { onprogress, signal: cancelling.signal }).catch(
  (error) => (seen.cancelled = error.message),
);
seen.echo = await call("echo", { message: "still there" });
console.log(JSON.stringify(seen));
await client.close();
