// usage: shop_client.mjs REVISION (URL | COMMAND...)
// Drives shop.yaml through the official client, and exits with an error if it does not behave.
import assert from "node:assert/strict";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [revision, command, ...args] = process.argv.slice(2);
const client = new Client(
  { name: "test", version: "1" },
  { capabilities: { elicitation: {} }, versionNegotiation: { mode: revision === "2026-07-28" ? "auto" : "legacy" } },
);
const actions = ["decline", "accept"];
client.setRequestHandler("elicitation/create", () => ({ action: actions.shift() }));
await client.connect(
  command.startsWith("http:")
    ? new StreamableHTTPClientTransport(new URL(command))
    : new StdioClientTransport({ command, args, env: { EBB_LEDGER: "memory" } }),
);
assert.equal(client.getNegotiatedProtocolVersion(), revision);

const call = (name, values, options) => client.callTool({ name, arguments: values }, options);
const seats = async () => (await call("seats", {})).structuredContent.seats;

async function aBoundaryKeepsItsChangesOnlyIfItSucceeds() {
  await call("buy", { seat: "A" });
  await assert.rejects(call("buy", { seat: "B", card: "bad" }), { code: 402, message: /The card was declined/ });
  assert.deepEqual(await seats(), ["A"]);
}

async function cancellingACallRollsItsBoundaryBack() {
  const abort = new AbortController();
  let whileWaiting;
  const onprogress = async () => {
    whileWaiting = await seats();
    abort.abort();
  };
  await assert.rejects(call("buy", { seat: "C", card: "slow" }, { signal: abort.signal, onprogress }));
  assert.deepEqual(whileWaiting, ["A", "C"]);
  while ((await seats()).includes("C")) await sleep(10);
}

async function callsWithOneKeyAreUndoneTogetherIfTheUserAgrees() {
  const { structuredContent: trip } = await call("plan", { trip: "rome", seat: "D" });
  await call("plan", { trip: "oslo", seat: "E" });
  await call("plan", { trip: "rome", seat: "F" });
  await call("abandon", trip);
  assert.deepEqual(await seats(), ["A", "D", "E", "F"]);
  await call("abandon", trip);
  assert.deepEqual(await seats(), ["A", "E"]);
}

const { tools } = await client.listTools();
assert.deepEqual(tools[0].annotations, { readOnlyHint: true });
await aBoundaryKeepsItsChangesOnlyIfItSucceeds();
await cancellingACallRollsItsBoundaryBack();
await callsWithOneKeyAreUndoneTogetherIfTheUserAgrees();
await client.close();
