// The errors of real clients, against servers on loopback.
import assert from "node:assert/strict";
import { exec, execSync } from "node:child_process";
import { once } from "node:events";
import { createServer, get } from "node:http";
import { connect, createServer as createHttp2Server } from "node:http2";
import { createServer as createTcpServer } from "node:net";
import { after, test } from "node:test";
import { promisify } from "node:util";
import axios from "axios";
import { close, drain, EffectOutcomeUnknownError, getReceipt, listScopes, recover } from "ebb-sdk";
import pg from "pg";
import Stripe from "stripe";
import { current, inDoubt, irreversible, kept, raise, thrownBy, undoable, undone } from "./support/ledger.mjs";

const CHARGE = { id: "ch_1", object: "charge", amount: 500, metadata: {} };
const BEHAVIOURS = {
  hangUp: (response) => response.socket.destroy(),
  reset: (response) => response.socket.resetAndDestroy(),
  cutBody: (response) => response.writeHead(200, { "content-length": 99 }).write("{", () => response.socket.end()),
  garbage: (response) => response.socket.end("this is not HTTP\r\n\r\n"),
  silence: () => undefined,
};

async function listening(server) {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return server;
}

const partner = await listening(
  createServer((request, response) => {
    const wish = request.url.split("/").at(-1);
    if (wish in BEHAVIOURS) BEHAVIOURS[wish](response);
    else if (wish === "charge") response.end(JSON.stringify(CHARGE));
    else response.writeHead(Number(wish)).end('{"error":{"type":"api_error","message":"as asked"}}');
  }),
);
after(() => partner.closeAllConnections());

const gone = await listening(createTcpServer());
const closedPort = gone.address().port;
gone.close();

const timeoutFor = (wish) => (wish === "silence" ? 50 : 20_000);
const stripe = (httpClient) => (port, wish) => {
  const settings = { host: "127.0.0.1", port, protocol: "http", maxNetworkRetries: 0, telemetry: false, httpClient };
  return new Stripe("sk_test_none", { ...settings, timeout: timeoutFor(wish) }).charges.retrieve(wish);
};
const viaAxios = (adapter) => (port, wish) =>
  axios.post(`http://127.0.0.1:${port}/${wish}`, {}, { adapter, proxy: false, timeout: timeoutFor(wish) });

const CLIENTS = {
  async fetch(port, wish) {
    const signal = AbortSignal.timeout(timeoutFor(wish));
    const response = await fetch(`http://127.0.0.1:${port}/${wish}`, { method: "POST", signal });
    await response.text();
    throw new Error("the partner said no", { cause: response });
  },
  async http(port, wish) {
    const signal = AbortSignal.timeout(timeoutFor(wish));
    const [response] = await once(get({ host: "127.0.0.1", port, path: `/${wish}`, signal, agent: false }), "response");
    await response.toArray();
    throw Object.assign(new Error("the partner said no"), { statusCode: response.statusCode });
  },
  axios: viaAxios("http"),
  "axios over fetch": viaAxios("fetch"),
  Stripe: stripe(Stripe.createNodeHttpClient()),
  "Stripe over fetch": stripe(Stripe.createFetchHttpClient()),
};

/** The outcome that the ledger records for an executor, having checked what its caller gets. */
async function outcomeOf(execute, options) {
  let own, id;
  const noting = async (input, { receiptId }) => {
    id = receiptId;
    throw (own = await thrownBy((async () => execute())()));
  };
  const change = irreversible("a", { execute: noting, ...options });
  const error = await thrownBy(change());
  const { outcome } = await getReceipt({ kind: "effect.receipt", id, effectId: change.id });
  if (outcome === "unknown") assert.ok(error instanceof EffectOutcomeUnknownError && error.receipt.id === id);
  assert.equal(outcome === "unknown" ? error.cause : error, own);
  return outcome;
}

for (const [name, send] of Object.entries(CLIENTS)) {
  test(`${name}: a lost answer, a 408 and a 5xx are unknown, and another 4xx is a failure`, async () => {
    const { port } = partner.address();
    for (const wish of [...Object.keys(BEHAVIOURS), "408", "500", "503"]) {
      assert.equal(await outcomeOf(() => send(port, wish)), "unknown", wish);
    }
    for (const wish of ["400", "402", "429"]) assert.equal(await outcomeOf(() => send(port, wish)), "failed", wish);
  });

  const refused = name.startsWith("Stripe") ? "unknown" : "failed";
  test(`${name}: the outcome of a refused connection is ${refused}`, async () => {
    assert.equal(await outcomeOf(() => send(closedPort, "200")), refused);
  });
}

test("what Stripe's client returns is stored, so a later child can undo with it", async () => {
  let told;
  const execute = () => CLIENTS.Stripe(partner.address().port, "charge");
  const { receipt } = await undoable("a", { execute, undo: ({ output }) => (told = output) }).run();
  await close();
  await recover(receipt);
  assert.deepEqual(told, CHARGE);
});

test("a cancelled request is unknown", async () => {
  const url = `http://127.0.0.1:${partner.address().port}/silence`;
  for (const send of [fetch, (to, options) => axios.get(to, { ...options, proxy: false })]) {
    const controller = new AbortController();
    partner.once("request", () => controller.abort());
    assert.equal(await outcomeOf(() => send(url, { signal: controller.signal })), "unknown");
  }
});

test("a stream of HTTP/2 that is reset is unknown", async (t) => {
  const server = await listening(createHttp2Server());
  server.on("stream", (stream) => stream.on("error", () => undefined).destroy(new Error("reset")));
  const client = connect(`http://127.0.0.1:${server.address().port}`);
  t.after(() => client.destroy());
  assert.equal(await outcomeOf(() => once(client.request({ ":path": "/" }), "response")), "unknown");
});

test("a child process that is killed is unknown, and one that exits a failure", async () => {
  for (const run of [promisify(exec), execSync]) {
    assert.equal(await outcomeOf(() => run("exec sleep 60", { timeout: 10 })), "unknown");
    assert.equal(await outcomeOf(() => run("kill $$")), "unknown");
    assert.equal(await outcomeOf(() => run("exec yes", { maxBuffer: 10 })), "unknown");
    assert.equal(await outcomeOf(() => run("exit 1")), "failed");
  }
});

const POSTGRES = process.env.EBB_TEST_POSTGRES;

test("node-postgres: a lost statement is unknown, and a rejected one a failure", { skip: !POSTGRES }, async () => {
  const query = (text, settings, meanwhile) => async () => {
    const client = new pg.Client({ connectionString: POSTGRES, ...settings }).on("error", () => undefined);
    await client.connect();
    const answer = client.query(text);
    meanwhile?.(client);
    await answer.finally(() => client.end());
  };
  const cut = (client) => client.connection.stream.destroy();
  assert.equal(await outcomeOf(query("SELECT 1/0")), "failed");
  assert.equal(await outcomeOf(query("SELECT pg_terminate_backend(pg_backend_pid())")), "unknown");
  assert.equal(await outcomeOf(query("SELECT pg_sleep(1)", { query_timeout: 20 })), "unknown");
  assert.equal(await outcomeOf(query("SELECT pg_sleep(1)", {}, cut)), "unknown");
});

const withFields = (fields) => Object.assign(new Error("it failed"), fields);

test("doubt survives being wrapped, and a cycle of causes ends", async () => {
  const reset = withFields({ code: "ECONNRESET" });
  const cycle = withFields({});
  cycle.cause = withFields({ cause: cycle });
  const cases = [
    [withFields({ cause: withFields({ cause: reset }) }), "unknown"],
    [new AggregateError([new Error("first"), reset]), "unknown"],
    [withFields({ cause: new EffectOutcomeUnknownError("inner") }), "unknown"],
    [withFields({ $metadata: { httpStatusCode: 502 } }), "unknown"],
    [withFields({ code: "ERR_HTTP_CONTENT_LENGTH_MISMATCH" }), "unknown"],
    [withFields({ code: 4, details: "Deadline exceeded", metadata: {} }), "unknown"],
    [withFields({ code: 4 }), "failed"],
    [withFields({ code: "EHOSTUNREACH", syscall: "read" }), "unknown"],
    [withFields({ code: "EHOSTUNREACH", syscall: "connect" }), "failed"],
    [withFields({ code: "ENOTFOUND", syscall: "getaddrinfo" }), "failed"],
    [withFields({ name: "OrderCancelledError", status: "cancelled" }), "failed"],
    [cycle, "failed"],
  ];
  for (const [error, outcome] of cases) assert.equal(await outcomeOf(raise(error)), outcome);
});

test("`unknown` adds to the rule for both phases, and takes nothing from it", async () => {
  const pending = raise(withFields({ code: "PENDING" }));
  const unknown = (error) => error.code === "PENDING";
  assert.equal(await outcomeOf(pending), "failed");
  assert.equal(await outcomeOf(pending, { unknown }), "unknown");
  assert.equal(await outcomeOf(raise(withFields({ status: 503 })), { unknown }), "unknown");
  assert.equal(await outcomeOf(pending, { unknown: (error) => error.no.field }), "unknown");
  const { receipt } = await undoable("a", { undo: pending, unknown }).run();
  assert.equal((await recover(receipt)).status, "ambiguous");
});

test("`refused` overrules doubt, unless it throws", async () => {
  const own = withFields({ status: 503 });
  const error = await thrownBy(irreversible("a", { execute: raise(own), refused: ({ status }) => status === 503 })());
  assert.equal(error.code, "EFFECT_REFUSED");
  assert.equal(error.cause, own);
  assert.equal(await outcomeOf(raise(own), { refused: raise(new Error("a slip")) }), "unknown");
});

test("an idempotent execution is sent again with its key, and then undone", async () => {
  const sends = [];
  const execute = (input, { idempotencyKey }) => (sends.push([input, idempotencyKey]) === 1 ? inDoubt() : "ch_1");
  const change = undoable("a", { execute, idempotent: "keyed", undo: ({ output }) => current.log.push(output) });
  await thrownBy(kept([() => change(5n)]));
  assert.deepEqual(await drain(), []);
  assert.deepEqual(sends, [[5n, sends[0][1]], sends[0]]);
  assert.deepEqual(current.log, ["do a", "do a", "undo a", "ch_1"]);
});

test("`verify` settles each phase, with the arguments of that phase", async () => {
  const asked = [];
  const change = irreversible("a", {
    execute: inDoubt,
    verify: (input, { receiptId }) => {
      asked.push(input, typeof receiptId);
      return { outcome: "succeeded", output: 7n };
    },
    recover: {
      execute: inDoubt,
      verify: {
        check: ({ input, output }) => {
          asked.push(input, output);
          return { outcome: "succeeded" };
        },
        after: "1ms",
      },
    },
  });
  await thrownBy(kept([() => change("in")]));
  await drain();
  assert.deepEqual(await drain(), []);
  assert.deepEqual([asked, current.log], [["in", "string", "in", 7n], ["do a"]]);
});

test("a `verify` that throws or answers nonsense settles nothing", async () => {
  for (const verify of [raise(new Error("down")), () => undefined, () => true, () => ({ outcome: "maybe" })]) {
    await thrownBy(kept([undoable("a", { execute: inDoubt, verify })]));
  }
  assert.equal((await drain()).length, 4);
  assert.equal((await listScopes({ attention: true })).length, 4);
  assert.deepEqual(undone(), []);
});
