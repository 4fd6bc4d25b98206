// Calls official_server.mjs with the official client that speaks both eras, and prints the results.
// usage: use_either_era.mjs COMMAND...
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
await client.connect(new StdioClientTransport({ command, args, stderr: "ignore" }));
await client.listTools();
const results = [
  await client.callTool({ name: "era" }),
  await client.callTool({ name: "echo", arguments: { said: "héllo" } }),
  await client.callTool({ name: "ebb_changes" }),
];
console.log(JSON.stringify(results));
await client.close();
